// What the product says and decides on a machine that says it is a Mac. Nothing is run in a sandbox.
import assert from 'node:assert/strict';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { matchesPath } from '../../../src/core/permissions/path-conditions.ts';
import { answerAll, commanding, DENY } from '../../support/commands.ts';
import { defer, onlyOn, scratch } from '../../support/scratch.ts';

describe('on macOS', () => {
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });

  for (const network of ['ask', ['example.com'], false])
    it(`a command's card ${network ? 'says' : 'does not say'} that other machines can connect, with the network ${String(network)}`, async () => {
      const { host, run } = await commanding({}, { rules: [], machine: { platform: 'darwin' } });
      host.settings.commandAccess = { network };
      const asked = answerAll(host, DENY);
      await run('true');
      const access = asked.map((card) => inEnglish((card.type === 'call' && card.access) || ''));
      assert.match(access.join(), /^Confined/);
      assert.equal(access.join().includes('other machines can connect'), network !== false);
    });

  it('a rule that restricts a path ignores letter case, and one that allows it does not', () => {
    const { platform } = process;
    Object.defineProperty(process, 'platform', { value: 'darwin' });
    defer(() => Object.defineProperty(process, 'platform', { value: platform }));
    const bases = { folders: [{ name: 'ws', path: scratch() }], home: scratch() };
    assert.deepEqual(
      [
        matchesPath(/^later\//, './LATER/new', bases, false),
        matchesPath(/^(?!src\/)/, 'SRC/new', bases, false),
        matchesPath(/^later\//, 'other/new', bases, false),
        matchesPath(/^src\//, 'SRC/new', bases, true),
      ],
      [true, true, false, false],
    );
  });
});
