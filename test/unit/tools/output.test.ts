import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Secrets } from '../../../src/core/secrets/secrets.ts';
import { Output } from '../../../src/core/tools/commands/output.ts';

function shown(...chunks: string[]) {
  const output = new Output(Secrets.knowing([]));
  for (const chunk of chunks) output.add(chunk);
  return output.final();
}

describe("a command's output", () => {
  it('has the error between two progress bars', () => {
    const bar = Array.from({ length: 60_000 }, (_, at) => `\r${String(at).padStart(5)} done`).join(
      '',
    );
    assert.equal(
      shown(bar, '\nerror: no room\n', bar, '\r'.repeat(60_000)),
      '59999 done\nerror: no room\n59999 done',
    );
  });

  it('has each coloured line once', () => {
    const lines = Array.from({ length: 1500 }, (_, at) => `line ${at}`);
    assert.equal(
      shown(...lines.map((line) => `\x1b[1;32m${line}\x1b[0m\x1b[39m\r\n`)),
      `${lines.join('\n')}\n`,
    );
  });

  it('is as a terminal shows it, wherever it is cut into chunks', () => {
    const printed =
      'a 1%\nb 1%\n\x1b[2A\x1b[2Ka 100%\nb 100%\nlong line\r\x1b[Kshort\nab\bc \x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07\x1b(B';
    fc.assert(
      fc.property(fc.nat(printed.length), (at) => {
        assert.equal(
          shown(printed.slice(0, at), printed.slice(at)),
          'a 100%\nb 100%\nshort\nac link',
        );
      }),
    );
  });

  it('keeps both ends of a line that is too long to show', () =>
    assert.match(
      shown('start', 'x'.repeat(500_000), 'end'),
      /^startx{7995}\n\[About 476008 characters.*\]\nx{15997}end$/,
    ));
});
