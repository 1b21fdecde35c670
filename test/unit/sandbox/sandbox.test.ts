import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { readConfigFile } from '../../../src/mcp/config/config-file.ts';
import { findProtectedPaths } from '../../../src/sandbox/secret-search.ts';
import { installArguments } from '../../../src/sandbox/programs/prefetch.ts';
import { programPaths } from '../../../src/sandbox/programs/program-paths.ts';
import { escapeInvisible } from '../../../src/base/escape-invisible.ts';
import { defer, onlyOn, scratch } from '../../support/scratch.ts';

const launch = (command: string, args: string[], cwd = '/') => ({
  type: 'stdio' as const,
  command,
  args,
  cwd,
  env: {},
});

describe("a server's own program", function () {
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });
  function pathsOf(files: string[], command: string, ...args: string[]) {
    const home = scratch(Object.fromEntries(['ws/a', ...files].map((file) => [file, ''])));
    for (const file of files) fs.chmodSync(path.join(home, file), 0o755);
    const bounds = {
      home,
      folders: [path.join(home, 'ws'), path.join(home, 'repo/examples')],
      searchPath: '',
    };
    return programPaths(launch(command, args, home), bounds)
      .map((file) => path.relative(home, file))
      .sort();
  }

  const CASES: [string, string[], string[], string[]][] = [
    [
      'an installation, without its data',
      ['.nvm/v20/bin/node', '.nvm/v20/lib/x', '.nvm/v20/etc/npmrc'],
      ['.nvm/v20/bin/node'],
      ['.nvm/v20/bin', '.nvm/v20/bin/node', '.nvm/v20/lib'],
    ],
    [
      'only uvx and uv of ~/.local',
      ['.local/bin/uvx', '.local/bin/uv', '.local/bin/other', '.local/lib/x'],
      ['.local/bin/uvx'],
      ['.local/bin/uv', '.local/bin/uvx'],
    ],
    [
      "a script's package and node_modules",
      ['p/package.json', 'p/dist/s.js', 'node_modules/x'],
      ['node', 'p/dist/s.js'],
      ['node_modules', 'p', 'p/dist/s.js', 'p/package.json'],
    ],
    [
      'never the home folder as a package',
      ['package.json', 's.js', 'other.js'],
      ['node', 's.js'],
      ['package.json', 's.js'],
    ],
    [
      'one branch of a package that holds the workspace',
      ['repo/package.json', 'repo/tools/s.js'],
      ['node', 'repo/tools/s.js'],
      ['repo/package.json', 'repo/tools', 'repo/tools/s.js'],
    ],
    [
      'nothing that later arguments name',
      ['a/s.py', 'a/t.py', 'a/notes.txt', 'b/package.json', 'b/x.js'],
      ['python', 'a/s.py', 'b', 'b/x.js'],
      ['a/s.py', 'a/t.py'],
    ],
  ];
  for (const [what, files, [command, ...args], wanted] of CASES) {
    it(`is ${what}`, () => assert.deepEqual(pathsOf(files, command!, ...args), wanted));
  }

  it('is fetched without being run', () => {
    assert.deepEqual(installArguments(launch('npx', ['-y', 'a@1', '/data'])), [
      '--yes',
      '-y',
      '--package',
      'a@1',
      '--call',
      'true',
    ]);
    assert.deepEqual(installArguments(launch('uvx', ['--python', '3.12', 'a@1', '-r', '.'])), [
      '--python',
      '3.12',
      '--from',
      'a==1',
      'python',
      '-c',
      '',
    ]);
    assert.equal(installArguments(launch('node', ['a.js'])), undefined);
  });
});

describe('the search for secrets', () => {
  it('lists a folder again only once it has changed, however deep it lies', async () => {
    const root = scratch({ 'a/b/c/x': '', 'd/x': '' });
    const hidden = async () =>
      (await findProtectedPaths([root], [], new AbortController().signal)).hidden;
    // Only a folder that has not changed for a while is remembered.
    const later = Date.now() + 60_000;
    const clock = mock.method(Date, 'now', () => later);
    const listing = mock.method(fs, 'readdirSync');
    defer(() => [clock, listing].forEach((each) => each.mock.restore()));
    await Promise.all([hidden(), hidden(), hidden()]);
    const { ctimeMs } = fs.statSync(path.join(root, 'a/b/c'));
    while (fs.statSync(path.join(root, 'a/b/c')).ctimeMs === ctimeMs) {
      fs.rmSync(path.join(root, 'a/b/c/.env'), { force: true });
      fs.writeFileSync(path.join(root, 'a/b/c/.env'), '');
    }
    assert.deepEqual(await hidden(), [path.join(root, 'a/b/c/.env')]);
    assert.equal(listing.mock.callCount(), 5 + 1);
  });

  it('hides a folder that it cannot read, which its server could unlock later', async () => {
    const root = scratch({ 'locked/.env': '', 'node_modules/locked/.env': '' });
    const { readdirSync } = fs;
    const locked = mock.method(
      fs,
      'readdirSync',
      (folder: string, options: { withFileTypes: true }) => {
        if (folder.includes('locked')) throw new Error('EACCES');
        return readdirSync(folder, options);
      },
    );
    defer(() => locked.mock.restore());
    const lockedIn = async (before: number[]) =>
      (await findProtectedPaths([root], before, new AbortController().signal)).locked
        .map((folder) => path.relative(root, folder))
        .sort();
    const moved = fs.statSync(path.join(root, 'node_modules/locked/.env')).ino;
    assert.deepEqual(
      [await lockedIn([]), await lockedIn([moved])],
      [['locked'], ['locked', path.join('node_modules', 'locked')]],
    );
  });
});

describe("a workspace's entry", () => {
  const read = (file: object) =>
    readConfigFile('mcp.json', JSON.stringify(file), {
      folder: '/ws',
      folders: [],
      home: '/home',
      env: {},
    });

  it('can take access away, and can neither add any nor turn off pinning', () => {
    const access = { confined: false, git: true, write: ['~'], workspace: 'read' };
    const [server] = read({ s: { command: 'a', access, pin: false } }).servers;
    assert.deepEqual(
      [server?.access, server?.pinned],
      [
        { confined: true, workspace: 'read', network: 'ask', git: false, read: [], write: [] },
        true,
      ],
    );
    assert.match(server!.notes.map(inEnglish).join(), /more access than a workspace can give/);
  });

  it('does not start with a misspelt access', () => {
    assert.match(
      inEnglish(read({ s: { command: 'a', access: { netwrok: false } } }).problems[0]!.message),
      /netwrok/,
    );
  });

  it("gets the denials of the file's sandbox key", function () {
    onlyOn(this, 'linux', 'darwin');
    const [server] = read({
      servers: { s: { command: 'a', sandboxEnabled: true } },
      sandbox: { filesystem: { denyRead: ['${userHome}/.ssh', '**/*.db'] } },
    }).servers;
    const { unenforced, ...enforced } = server!.restrictions;
    assert.deepEqual(enforced, {
      hidden: ['/home/.ssh'],
      readOnly: [],
      writable: [],
      allowedHosts: [],
      deniedHosts: [],
    });
    assert.match(unenforced.map(inEnglish).join(), /\*\.db .* not enforced/);
  });

  it("keeps a denial in a folder whose own name has a pattern's characters", function () {
    onlyOn(this, 'linux', 'darwin');
    const sandbox = { filesystem: { denyRead: ['data', '${workspaceFolder}/db', '*.db'] } };
    const text = JSON.stringify({ servers: { s: { command: 'a' } }, sandbox });
    const variables = { folder: '/why? [1]*', folders: [], home: '/home', env: {} };
    const [server] = readConfigFile('mcp.json', text, variables).servers;
    assert.deepEqual(server!.restrictions.hidden, ['/why? [1]*/data', '/why? [1]*/db']);
  });
});

describe('invisible characters', () => {
  it('are spelt out, and still read as the same JSON', () => {
    const text = '日本語\u202e\u200b\u{e0041}\u0007 a\tb';
    assert.equal(escapeInvisible(text), '日本語\\u202e\\u200b\\udb40\\udc41\\u0007 a\tb');
    assert.equal(JSON.parse(escapeInvisible(JSON.stringify(text))), text);
  });
});
