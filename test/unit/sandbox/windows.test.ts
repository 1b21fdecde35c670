// Under Windows' rules for paths, on any system.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join, win32 } from 'node:path';
import { replaceFile } from '../../../src/base/replace-file.ts';
import { isSecretFile } from '../../../src/base/secret-files.ts';
import {
  patternForWindows,
  whyNameIsReserved,
  withoutAliases,
} from '../../../src/base/windows/names.ts';
import { removeSync } from '../../../src/base/windows/rename.ts';
import { FileStore } from '../../../src/core/storage/file-store.ts';
import { pathOutside } from '../../../src/core/permissions/paths.ts';
import { entriesIn, otherHosts } from '../../../src/mcp/config/import-hosts.ts';
import { readPasted } from '../../../src/mcp/config/parse-pasted.ts';
import { forWindows } from '../../../src/sandbox/process/spawn-windows.ts';
import { fold } from '../../../src/sandbox/runnable/runnable-files.ts';
import { windowsVariables } from '../../../src/sandbox/windows/variables.ts';
import { defer, scratch } from '../../support/scratch.ts';

const { raw } = String;

describe('on Windows, a command', () => {
  const FILES = [
    raw`C:\ws\npx.CMD`,
    raw`C:\ws\own.CMD`,
    raw`.\own.CMD`,
    raw`C:\Program Files\nodejs\npx`,
    raw`C:\Program Files\nodejs\npx.CMD`,
  ];
  const env = { PATH: raw`C:\old`, Path: raw`.;;"C:\Program Files\nodejs"` };
  const find = (command: string) =>
    forWindows({ command, args: [], env, cwd: raw`C:\ws` }, (file) => FILES.includes(file));

  it('is taken from PATH, and never from the working directory', () => {
    assert.deepEqual(
      ['npx', 'npx.CMD', 'own', raw`.\own`].map((command) => find(command)?.command),
      [FILES[4], FILES[4], undefined, FILES[1]],
    );
  });

  it('is never the script without an extension, even if PATHEXT ends in a semicolon', () => {
    const launch = { command: 'npx', args: [], env: { ...env, PathExt: ';.CMD;' }, cwd: 'C:\\' };
    assert.equal(forWindows(launch, (file) => FILES.includes(file))?.command, FILES[4]);
  });

  it('is refused if cmd.exe would take its relative path from another folder', () => {
    const onShare = (...args: string[]) =>
      forWindows({ command: 'npx', args, env, cwd: raw`\\nas\ws` }, (file) => FILES.includes(file));
    assert.throws(() => onShare('server', '.'), /cannot start in the network folder/);
    assert.equal(onShare('server', raw`\\nas\ws`)?.command, FILES[4]);
  });

  it('is refused if a batch file would cut an argument short, or run a part of it', () => {
    const start = (args: string[]) => () =>
      forWindows({ command: 'npx', args, env, cwd: 'C:\\' }, (file) => FILES.includes(file));
    for (const args of [['a\nb'], ['{"url":"?a&b"}'], ['5"', 'a|b']])
      assert.throws(start(args), /is a batch file/);
    const args = ['{"a":"b"}', '?a&b', 'pkg@^1'];
    assert.deepEqual(start(args)()?.args, args);
  });

  it('inherits the folders of installations, however their variables are named', () => {
    const kept = ['DOTNET_ROOT(x86)', 'JAVA_HOME_17_X64', 'NVM_SYMLINK', 'WindowsSdkDir', 'GOBIN'];
    const all = [...kept, 'GOOGLE_APPLICATION_CREDENTIALS', 'SSH_KEY_PATH'];
    const from = Object.fromEntries(all.map((name) => [name, raw`C:\a`]));
    assert.deepEqual(
      Object.keys(windowsVariables({ ...from, M2_HOME: raw`"C:\a b"`, VAULT_ROOT_TOKEN: 'x' })),
      [...kept.map((name) => name.toUpperCase()), 'M2_HOME'],
    );
  });

  it("gets its entry's Path, in whichever case", () => {
    assert.deepEqual(find('npx')?.env, { PATH: env.Path, NODEFAULTCURRENTDIRECTORYINEXEPATH: '1' });
  });
});

describe('on Windows, a path in the arguments', () => {
  const CASES: [cwd: string, args: object, outside: boolean][] = [
    [raw`c:\ws`, { path: 'src/a.txt' }, false],
    [raw`c:\ws`, { path: raw`C:\WS\src` }, false],
    [raw`c:\ws`, { uri: 'file:///C:/ws/a' }, false],
    [raw`c:\ws`, { route: '/users/1', grade: 'D:' }, false],
    [raw`c:\ws`, { any: raw`src\..\..\x` }, true],
    [raw`c:\ws`, { any: 'D:\\' }, true],
    [raw`c:\ws`, { any: raw`C:\home.\x` }, true],
    [raw`c:\ws`, { path: 'COM1' }, true],
    [raw`c:\ws`, { path: 'src/aux.ts', word: 'con' }, false],
    [raw`c:\ws`, { path: raw`E:\ws\a` }, true],
    [raw`c:\ws`, { any: raw`~\x` }, true],
    [raw`c:\ws`, { any: '//far/share/x' }, true],
    [raw`c:\ws`, { any: raw`\\?\UNC\far\share` }, true],
    [raw`c:\ws`, { any: 'file://far/share/x' }, true],
    [raw`c:\ws`, { any: 'file:////far/share/x' }, true],
    [raw`\\nas\share\ws`, { path: 'src/a.txt' }, false],
    [raw`\\nas\share\ws`, { path: raw`\\nas\share\ws\a.txt` }, false],
    [raw`\\nas\share\ws`, { path: raw`\\nas\share\other` }, true],
  ];
  for (const [cwd, args, outside] of CASES) {
    it(`${Object.values(args).join()} is ${outside ? 'outside' : 'not outside'} ${cwd}, and contacts no host`, () => {
      const realPath = (file: string) => {
        assert.doesNotMatch(file, /far/);
        return /^(d:\\|c:\\(ws(\\src)?|home)?|\\\\nas\\share\\(ws)?)$/i.test(file)
          ? file
          : undefined;
      };
      const disk = {
        path: win32,
        realPath,
        statOf: (file: string) => (realPath(file) ? {} : undefined),
      };
      assert.equal(
        pathOutside(args, { roots: [cwd], cwd, home: raw`C:\home` }, disk) !== undefined,
        outside,
      );
    });
  }
});

describe('on Windows, a name', () => {
  it('opens the same file with a final dot or space, a stream, or the prefix for long paths', () => {
    const SAME = {
      '.env': ['.env.', '.env . ', '.env::$DATA', '.env:hidden'],
      'C:\\ws\\a\\b': [raw`\\?\C:\ws\a\b`, raw`C:\ws.\a::$INDEX_ALLOCATION\b:c`],
      [raw`\\nas\ws\a`]: [raw`\\?\UNC\nas\ws\a`, raw`\\.\unc\nas\ws.\a`],
      '..\\a.b': ['..\\a.b'],
      'C:..\\a': ['C:..\\a.'],
    };
    for (const [file, aliases] of Object.entries(SAME))
      assert.deepEqual(new Set(aliases.map(withoutAliases)), new Set([file]));
  });

  it('is secret or protected under each of those spellings', () => {
    const secret = ['.ENV', '.env ', 'a.pem.', '.npmrc::$DATA', raw`.SSH.\config`];
    assert.deepEqual(secret.filter(isSecretFile), secret);
    assert.deepEqual(['.env.example', 'a.ts:3'].filter(isSecretFile), []);
    const git = ['.GIT', '.git. ', '.git::$INDEX_ALLOCATION', 'GIT~1'];
    assert.deepEqual(new Set(git.map(fold)), new Set(['.git']));
  });

  it('is refused for a new file if it is a device, or other programs could not open it', () => {
    const reserved = [
      'NUL',
      'nul.txt',
      'Com1.tar.gz',
      'aux .c',
      'LPT²',
      'CONOUT$',
      'a.',
      'a ',
      'a?',
      'a\n',
    ];
    const ordinary = ['null', 'console.ts', 'com10', 'a.nul', '.env', '議事録：1月？.md', 'a~1'];
    assert.deepEqual([...reserved, ...ordinary].filter(whyNameIsReserved), reserved);
  });
});

describe("on Windows, a rule's pattern", () => {
  const CASES: [source: string, matching: string[], others: string[]][] = [
    ['^secrets/', [raw`SECRETS\a`, 'secrets/a'], ['secrets2/a']],
    [raw`^C:\\ws\\a\.txt$`, ['c:/WS/a.txt'], ['c:/ws/a-txt']],
    ['^(?!src/)', ['lib/a'], [raw`Src\a`]],
    ['^src/[^/]+$', [raw`src\a`], [raw`src\a\b`]],
    ['^a[-/]b[.-/]c[\\]]$', [raw`a\b\c]`, 'a-b.c]'], ['a.b/c]']],
    [raw`^\d\\d$`, ['1/d'], ['1/2']],
  ];
  for (const [source, matching, others] of CASES)
    it(`${source} ignores case, and takes either separator`, () => {
      const pattern = patternForWindows(new RegExp(source));
      assert.deepEqual(
        [...matching, ...others].filter((file) => pattern.test(file)),
        matching,
      );
    });
});

describe('on Windows, a file that a scanner holds', () => {
  /** Makes this process pass for Windows, on which the first renames and removals fail with these codes. */
  function failing(...codes: string[]) {
    const { platform } = process;
    const { renameSync: real, rmSync, promises } = fs;
    const { rename } = promises;
    const fail = () => {
      const code = codes.shift();
      if (code) throw Object.assign(new Error(`${code}: held`), { code });
    };
    fs.renameSync = (from, to) => (fail(), real(from, to));
    fs.rmSync = (file, options) => (fail(), rmSync(file, options));
    promises.rename = (from, to) => Promise.resolve().then(() => fs.renameSync(from, to));
    Object.defineProperty(process, 'platform', { value: 'win32' });
    defer(() => {
      [fs.renameSync, fs.rmSync, promises.rename] = [real, rmSync, rename];
      Object.defineProperty(process, 'platform', { value: platform });
    });
  }

  it('is stored once the scanner lets go', () => {
    const store = new FileStore(scratch());
    failing('EPERM', 'EBUSY', 'EACCES');
    store.update('a', 1);
    assert.equal(store.get('a'), 1);
  });

  it('is removed once the scanner lets go', () => {
    const folder = scratch({ a: '' });
    failing('EBUSY', 'EPERM');
    removeSync(join(folder, 'a'));
    assert.deepEqual(fs.readdirSync(folder), []);
  });

  it('is replaced once the scanner lets go, while another error is not retried', async () => {
    const file = join(scratch({ a: 'old' }), 'a');
    const write = () => replaceFile(file, (temporary) => fs.promises.writeFile(temporary, 'new'));
    failing('ENOSPC', 'EPERM', 'EBUSY');
    await assert.rejects(write, /ENOSPC/);
    await write();
    assert.equal(fs.readFileSync(file, 'utf8'), 'new');
  });
});

describe('on Windows, what is pasted or imported', () => {
  for (const [written, word] of [
    [raw`C:\Users\O'Neil\s.js`, raw`C:\Users\O'Neil\s.js`],
    [raw`\\wsl$\Ubuntu\s.js`, raw`\\wsl$\Ubuntu\s.js`],
    [raw`"%USERPROFILE%\my s.js"`, '${env:USERPROFILE}\\my s.js'],
    [raw`$env:USERPROFILE\s.js`, '${env:USERPROFILE}\\s.js'],
    [raw`'C:\a b\s.js'`, raw`C:\a b\s.js`],
    ['https://example.com/%C3%A9t%C3%A9', 'https://example.com/%C3%A9t%C3%A9'],
  ]) {
    it(`keeps the meaning of ${written!}`, () => {
      assert.deepEqual(Object.values(readPasted(`node ${written!} x`, 'win32').entries), [
        { command: 'node', args: [word, 'x'] },
      ]);
    });
  }

  it("includes Claude Code's servers for the folder, and the packaged Claude Desktop's", () => {
    const text = JSON.stringify({ projects: { 'C:/Ws': { mcpServers: { a: { command: 'a' } } } } });
    assert.deepEqual(entriesIn(text, [raw`c:\Ws`]), [['a', { command: 'a' }]]);
    const hosts = otherHosts({ platform: 'win32', home: raw`C:\me`, env: {}, user: raw`C:\me` });
    assert.ok(hosts.some(({ file }) => file.startsWith(raw`C:\me\AppData\Local\Packages\Claude_`)));
  });
});
