// The product on a machine that says it is Windows. Its PowerShell is version 7 for Linux, and its
// registry is a script. test/live/windows/ has what needs Windows' own Node.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { powerShell7 } from '../../../scripts/programs.ts';
import { answerAll, commanding, DENY, widest } from '../../support/commands.ts';
import { ALLOW_ACTING } from '../../support/disk.ts';
import type { Options } from '../../support/host.ts';
import { onlyOn, scratch } from '../../support/scratch.ts';
import { filesystem } from '../../support/servers/entries.ts';

const { raw } = String;
const UBUNTU = { DefaultDistribution: '{1}', DistributionName: 'Ubuntu', Flags: '0xf' };

async function onWindows(registry: Record<string, string> = {}, options: Options = {}) {
  const answers = Object.entries(registry).map(
    ([name, value]) =>
      raw`${name}) printf '\r\n%s\r\n    ${name}    REG_SZ    ${value}\r\n' "$2";;`,
  );
  // Like version 5.1, this PowerShell leaves a working directory that has a bracket in its name.
  const programs = {
    'System32/reg.exe': `#!/bin/sh\ncase "$4" in ${answers.join(' ')} *) exit 1;; esac`,
    'System32/WindowsPowerShell/v1.0/powershell.exe': `#!/bin/sh\nexport POWERSHELL_TELEMETRY_OPTOUT=1\ncase $PWD in *[[]*) cd /;; esac\nexec '${await powerShell7()}' "$@"`,
  };
  const SystemRoot = scratch(programs);
  for (const name of Object.keys(programs)) fs.chmodSync(path.join(SystemRoot, name), 0o755);
  const env = { SystemRoot, Path: process.env.PATH, ...options.machine?.env };
  return commanding({}, { ...options, machine: { platform: 'win32', env } });
}

describe('on Windows', () => {
  before(function () {
    onlyOn(this, 'linux');
  });

  describe('a command', () => {
    const ENDINGS: [what: string, command: string, code: number, output: RegExp][] = [
      ['a program that fails', "sh -c 'exit 7'", 7, /^\[/],
      ['a cmdlet that fails', 'Get-Item absent', 1, /Cannot find path/],
      ['a missing command', 'no-such-program', 1, /is not recognized/],
      ['a syntax error', 'echo "a', 1, /missing the terminator/],
      ['a failure before a success', 'no-such-program; echo "it’s 済" # a', 0, /it’s 済/],
      ['a failure in a block', 'Set-StrictMode -Version 3; 1 | % { Get-Item absent }', 1, /find/],
      [
        'a caught error, and a program that fails in a block',
        "try { Get-Item absent -ea Stop } catch { & { sh -c 'exit 7' } }",
        0,
        /^\[The last program that it ran exited with code 7/,
      ],
      [
        'a table before an exit',
        "[pscustomobject]@{ Name = 42 }; sh -c 'exit 3'; exit $LASTEXITCODE",
        3,
        /Name\n-+\n +42/,
      ],
      [
        'a table before a failure',
        '[pscustomobject]@{ Name = 42 }; /bin/false',
        1,
        /Name\n-+\n +42/,
      ],
    ];
    for (const [what, command, code, output] of ENDINGS)
      it(`gives the exit code and the plain output of ${what}`, async () => {
        const { host, run } = await onWindows();
        answerAll(host);
        const { outcome, text } = await run(command);
        assert.equal(outcome, code === 0 ? 'ok' : 'error');
        assert.ok(text.endsWith(`[Exit code ${code}.]`), text);
        assert.match(text, output);
        assert.doesNotMatch(text, /CLIXML|rootbound/);
      });

    it("gets Windows' variables and the installations, and may print code page 932", async () => {
      const env = {
        ProgramFiles: 'P',
        windir: 'W',
        JAVA_HOME: raw`C:\jdk`,
        VAULT_ROOT: 'x',
        OTHER: 'x',
      };
      const { host, run } = await onWindows(
        { ACP: '932' },
        { machine: { platform: 'win32', env } },
      );
      host.settings.commandEnv = { Windir: 'given' };
      answerAll(host);
      const names = 'PROGRAMFILES WINDIR JAVA_HOME VAULT_ROOT OTHER';
      const { text } = await run(raw`printenv ${names}; printf '\223\372\226\173\n語\n'`);
      assert.equal(text, 'P\ngiven\nC:\\jdk\n日本\n語\n[Exit code 0.]');
    });

    it('runs in a folder that has brackets in its name', async () => {
      const { host, run, at } = await onWindows();
      fs.mkdirSync(at("[1] it's"));
      answerAll(host);
      const { text } = await run('/bin/pwd', { cwd: "[1] it's" });
      assert.match(text, /\/\[1\] it's\n\[Exit code 0/);
    });

    it('is refused with the cause if it is too long', async () => {
      const { host, run } = await onWindows();
      answerAll(host);
      assert.match((await run(`echo ${'a'.repeat(33_000)}`)).text, /too long for Windows/);
    });
  });

  describe('with no sandbox', () => {
    it('asks for every command, whatever is allowed, and offers no grant', async () => {
      const { host, run, at } = await onWindows({}, { rules: ALLOW_ACTING });
      const asked = answerAll(host, (card) => (asked.length > 1 ? DENY() : widest(card)));
      assert.equal((await run('New-Item a')).outcome, 'ok');
      assert.equal((await run('New-Item b')).outcome, 'denied');
      assert.equal((await run('New-Item c', { background: true })).outcome, 'denied');
      assert.deepEqual(
        asked.map((card) => card.type === 'call' && [card.canRemember, card.wider]),
        Array(3).fill([false, undefined]),
      );
      assert.deepEqual(fs.readdirSync(at('.')), ['a']);
    });

    it('asks before a server starts, and before its calls and each edit', async () => {
      const starts: string[] = [];
      const { host } = await onWindows(
        {},
        {
          servers: { fs: filesystem },
          rules: [],
          acceptUnconfined: ({ name }) => Promise.resolve(starts.push(name) > 0),
        },
      );
      const asked = answerAll(host, DENY);
      const outcomes = [
        await host.call('fs__list_directory', { path: '.' }),
        await host.call('write_file', { path: 'a', content: 'a' }),
      ].map(({ outcome }) => outcome);
      assert.deepEqual([starts, asked.length, outcomes], [['fs'], 2, ['denied', 'denied']]);
    });

    it("asks before an allowed server's call that names a path outside the workspace", async () => {
      const acceptUnconfined = () => Promise.resolve(true);
      const { host } = await onWindows({}, { servers: { fs: filesystem }, acceptUnconfined });
      const asked = answerAll(host, DENY);
      assert.equal((await host.call('fs__list_directory', { path: '.' })).outcome, 'ok');
      assert.equal((await host.call('fs__list_directory', { path: scratch() })).outcome, 'denied');
      assert.equal(asked.length, 1);
    });

    const WSL: [string, Record<string, string>, boolean][] = [
      ['with WSL 2', UBUNTU, true],
      ['with WSL 1', { ...UBUNTU, Flags: '0x7' }, false],
      ["with only Docker's distribution", { ...UBUNTU, DistributionName: 'docker-desktop' }, false],
      ['without WSL', {}, false],
    ];
    for (const [when, registry, isOffered] of WSL)
      it(`${isOffered ? 'offers' : 'does not offer'} WSL on a command's card ${when}`, async () => {
        const { host, run } = await onWindows(registry);
        const asked = answerAll(host, DENY);
        await run('dir');
        assert.deepEqual(
          asked.map((card) => card.type === 'call' && card.offersWsl === true),
          [isOffered],
        );
      });
  });
});
