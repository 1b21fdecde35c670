import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { readConfigFile } from '../../../src/mcp/config/config-file.ts';
import { findProtectedPaths } from '../../../src/sandbox/secret-search.ts';
import { installArguments } from '../../../src/sandbox/programs/prefetch.ts';
import { programPaths } from '../../../src/sandbox/programs/program-paths.ts';
import { underSeatbelt } from '../../../src/sandbox/seatbelt.ts';
import { isInside } from '../../../src/base/folders.ts';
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

describe('the profile for macOS', function () {
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });
  const policy = {
    read: ['/Users/me/.nvm/bin'],
    write: ['/Users/me/ws'],
    readOnly: ['/Users/me/ws/.git'],
    hidden: ['/Users/me/ws/tls.key'],
    shown: [],
    runnable: {
      folders: [],
      entries: [],
      watches: [],
      watchedPrograms: [],
      home: '/Users/me',
      gitConfigs: [],
      programsOnPath: [],
    },
    awaited: [],
    links: new Map(),
    searched: ['/Users/me/ws'],
    own: ['/Users/me/store/home'],
    home: '/Users/me',
    folders: ['/Users/me/ws'],
    git: false,
    network: false,
  };
  const wrap = (change = {}, cwd = '/Users/me/ws') =>
    underSeatbelt(
      { ...policy, ...change },
      { ...launch('node', ['$(touch x)'], cwd), env: { TOKEN: 'hunter2' } },
    );

  it("leaves only the filter's port open, and lets a hidden file be listed", () => {
    const profile = wrap({ filter: { proxyPort: 4321, enter: [], settings: [] } }).args[1]!;
    assert.deepEqual(profile.match(/\(allow network-outbound \(remote ip.*|\(allow network\*\)/g), [
      '(allow network-outbound (remote ip "localhost:4321"))',
    ]);
    assert.match(profile, /tls\.key"[^]*\(allow file-read-metadata \(literal "[^"]*tls\.key"/);
  });

  it('closes the home folder, opens the roots, and closes what is guarded in them', () => {
    const profile = wrap().args[1]!;
    assert.match(
      profile,
      /\(deny file-read\*\s+[^]*?"\/Users"[^]*?\(allow file-read\*[^]*?"\/Users\/me\/ws"[^]*?\(deny file-read\*[^]*?ws\/tls\.key"/,
    );
    assert.match(
      profile,
      /\(allow file-write\*[^]*?"\/Users\/me\/ws"[^]*?\(deny file-write\*[^]*?ws\/\.git"/,
    );
    assert.deepEqual(
      [profile, wrap({ network: true }).args[1]!].map((text) => text.includes('(allow network*)')),
      [false, true],
    );
  });

  /** Whether a rule that goes by names denies this operation, as Seatbelt would read its filters. */
  function isDenied(profile: string, operation: string, file: string) {
    return profile.split('\n').some((rule) => {
      const filters = [
        ...rule.matchAll(/(\(require-not )?\((regex|subpath) ("(?:[^"\\]|\\.)*")\)/g),
      ];
      const holds = ([, not, kind, text]: string[]) => {
        const value = JSON.parse(text!) as string;
        return (kind === 'regex' ? RegExp(value).test(file) : isInside(value, file)) === !not;
      };
      return (
        rule.startsWith(`(deny ${operation}`) &&
        rule.includes('(require-all') &&
        filters.every(holds)
      );
    });
  }

  it('refuses what git or the editor would run, by name and at any depth', () => {
    const ws = scratch({ '.git/config': '[core]\nhooksPath = .githooks' });
    const watches = [{ folder: ws, patterns: ['src/**/*.js'] }];
    const runnable = { ...policy.runnable, folders: [ws], entries: [`${ws}/.git`], watches };
    const denied = (git: boolean, files: string[]) => {
      const profile = wrap({ write: [ws], runnable, git }).args[1]!;
      return files.filter((file) => isDenied(profile, 'file-write', `${ws}/${file}`));
    };
    const always = [
      ...['a/b/.git', 'a/.GIT/config', 'bare/HEAD', 'a/.vscode/tasks.json', 'a/b.code-workspace'],
      ...['.git/config', '.git/hooks/x', '.git/commondir', '.githooks/pre-commit', 'src/a/b.js'],
    ];
    const inGit = ['.git/HEAD', '.git/index'];
    const all = [...always, ...inGit, 'src/a.txt', 'config', 'a.git', '.gitignore', 'HEADER'];
    assert.deepEqual([denied(true, all), denied(false, all)], [always, [...always, ...inGit]]);
  });

  it('hides a secret file that appears later, but not a template or the key of a package', () => {
    const files = ['a/.env', 'b/TLS.KEY', '.env.example', 'node_modules/a/test.pem', 'a/env'];
    assert.deepEqual(
      files.filter((file) => isDenied(wrap().args[1]!, 'file-read-data', `/Users/me/ws/${file}`)),
      ['a/.env', 'b/TLS.KEY'],
    );
  });

  it('runs the server with no shell, and takes an odd path as it is', () => {
    const odd = `/Users/me/O'Neil's $HOME #日本語*`;
    const { command, args, env } = wrap({ write: [odd] });
    assert.deepEqual(
      [command, args.slice(2), env],
      ['/usr/bin/sandbox-exec', ['node', '$(touch x)'], { TOKEN: 'hunter2' }],
    );
    assert.ok(args[1]!.includes(`(subpath "${odd}")`));
  });

  it("closes socket files after it has opened the network, except the resolver's and its own", () => {
    const profile = wrap({ network: true }).args[1]!;
    const [, after = ''] = profile.split(
      /\(allow network\*\)[^]*\(deny network-outbound \(remote unix-socket/,
    );
    assert.deepEqual(
      [...after.matchAll(/allow network-outbound.*"(.*)"/g)].map(([, place]) => place),
      ['/Users/me/store/home', '/private/var/run/mDNSResponder'],
    );
  });

  it('starts a server in its own home when it may not read its working directory', () => {
    assert.deepEqual(
      [wrap().cwd, wrap({ write: [] }).cwd, wrap({}, '/Users/me').cwd],
      ['/Users/me/ws', '/Users/me/store/home', '/Users/me/store/home'],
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
});

describe('invisible characters', () => {
  it('are spelt out, and still read as the same JSON', () => {
    const text = '日本語\u202e\u200b\u{e0041}\u0007 a\tb';
    assert.equal(escapeInvisible(text), '日本語\\u202e\\u200b\\udb40\\udc41\\u0007 a\tb');
    assert.equal(JSON.parse(escapeInvisible(JSON.stringify(text))), text);
  });
});
