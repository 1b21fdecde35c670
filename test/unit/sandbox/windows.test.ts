// Under Windows' rules for paths, on any system.
import assert from 'node:assert/strict';
import { win32 } from 'node:path';
import { pathOutside } from '../../../src/core/permissions/paths.ts';
import { entriesIn, otherHosts } from '../../../src/mcp/config/import-hosts.ts';
import { readPasted } from '../../../src/mcp/config/parse-pasted.ts';
import { forWindows } from '../../../src/sandbox/process/spawn-windows.ts';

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
      [FILES[4], FILES[4], undefined, raw`.\own`],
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
