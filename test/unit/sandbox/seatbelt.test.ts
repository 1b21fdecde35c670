import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { writeShims } from '../../../src/sandbox/programs/macos-variables.ts';
import { underSeatbelt } from '../../../src/sandbox/seatbelt.ts';
import { defer, onlyOn, scratch } from '../../support/scratch.ts';
import { seatbeltOf } from '../../support/seatbelt.ts';

const SHIMS = '/Users/me/store/shims.v1';
const filter = { proxyPort: 4321, enter: [], settings: [] };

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
  const wrap = (
    change = {},
    cwd = '/Users/me/ws',
    env: Record<string, string> = { TOKEN: 'hunter2' },
  ) =>
    underSeatbelt(
      { ...policy, ...change },
      { command: 'node', args: ['$(touch x)'], cwd, env },
      SHIMS,
    );

  it("leaves only the filter's port open, and lets a hidden file be listed", () => {
    const profile = wrap({ filter }).args[1]!;
    assert.deepEqual(profile.match(/\(allow network\S* \(\w+ ip.*|\(allow network\*\)/g), [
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

  /** Returns those of the files, which are relative to `folder`, on which the operation is refused. */
  function refused(change: object, operation: string, files: string[], folder = '/Users/me/ws') {
    const allows = seatbeltOf(wrap({ readOnly: [], ...change }).args[1]!);
    return files.filter((file) => !allows(operation, `${folder}/${file}`));
  }

  it('refuses what git or the editor would run, by name and at any depth', () => {
    const ws = scratch({ '.git/config': '[core]\nhooksPath = .githooks' });
    const watches = [{ folder: ws, patterns: ['src/**/*.js'] }];
    const runnable = { ...policy.runnable, folders: [ws], entries: [`${ws}/.git`], watches };
    const denied = (git: boolean, files: string[]) =>
      refused({ write: [ws], runnable, git }, 'file-write-create', files, ws);
    const always = [
      ...['a/b/.git', 'a/.GIT/config', 'bare/HEAD', 'a/.vscode/tasks.json', 'a/b.code-workspace'],
      ...['.git/config', '.git/hooks/x', '.git/commondir', '.githooks/pre-commit', 'src/a/b.js'],
      ...['.v\u017fcode/tasks.json', 'a/.HUS\u212aY/pre-commit', '.git/con\ufb01g.worktree'],
    ];
    const inGit = ['.git/HEAD', '.git/index'];
    const all = [...always, ...inGit, 'src/a.txt', 'config', 'a.git', '.gitignore', 'HEADER'];
    assert.deepEqual([denied(true, all), denied(false, all)], [always, [...always, ...inGit]]);
  });

  it('hides a secret file that appears later, but not a template or the key of a package', () => {
    const files = ['a/.env', 'b/TLS.KEY', '.env.example', 'node_modules/a/test.pem', 'a/env'];
    assert.deepEqual(refused({}, 'file-read-data', files), ['a/.env', 'b/TLS.KEY']);
  });

  it('shows a secret folder that the user has named, and no other', () => {
    const files = ['.kube/config', '.kube/a.pem', 'a/.kube/config', '.SSH/config'];
    const shown = ['/Users/me/ws/.kube'];
    assert.deepEqual(refused({ shown }, 'file-read-data', files), files.slice(2));
  });

  for (const name of [
    'a[1]',
    '[2024-01] 報告',
    'a*',
    'a?',
    '{a,b} (1)+^$|',
    `a\\b "c" !`,
    '長'.repeat(80),
  ])
    it(`takes the folder ${name.slice(0, 20)} by its name`, () => {
      const top = scratch({ [`${name}/a`]: '' });
      const [ws, other] = [path.join(top, name), path.join(top, 'a1')];
      const change = { write: [ws], read: [other], searched: [ws], folders: [ws] };
      const secrets = ['.env', 'a/.ssh/config', '.composer/auth.json'];
      assert.deepEqual(refused(change, 'file-read-data', [...secrets, 'a'], ws), secrets);
      assert.deepEqual(refused(change, 'file-read-data', secrets, other), []);
      const guarded = ['.aws/config', '.vscode/tasks.json', 'a/.git'];
      assert.deepEqual(refused(change, 'file-write-create', [...guarded, 'a'], ws), guarded);
      assert.deepEqual(refused(change, 'file-write-unlink', [`${name}/`], top), [`${name}/`]);
    });

  it('says so if a path is too long for it', () => {
    const ws = `/Users/me/${'long/'.repeat(190)}ws`;
    assert.throws(() => wrap({ write: [ws], searched: [ws] }), /too long a path/);
  });

  it("lets packages be installed and read, but not over the user's restrictions", () => {
    // The editor starts extensions in the root, and the runtime guards some names below that folder.
    const cwd = process.cwd();
    defer(() => process.chdir(cwd));
    process.chdir('/');
    const inside = ['test/a.pem', '.env', '.npmrc', '.ssh/config', '.aws/', '.vscode/a.json'];
    const stray = ['.idea/a.xml', '.gitmodules', '.husky/pre-commit', 'head/', 'head/index.js'];
    const files = [
      ...[
        'node_modules/a',
        'node_modules/.pnpm/a@1.0.0/node_modules/a',
        'apps/web/node_modules/.bun/a@1.0.0/node_modules/a',
        '.yarn/unplugged/a-npm-1.0.0/node_modules/a',
        '.venv/lib/python3.13/site-packages/a',
      ].flatMap((folder) => [...inside, ...stray].map((file) => `${folder}/${file}`)),
      ...[
        'node_modules/commondir',
        'node_modules/commondir/index.js',
        'src/Head/',
        'src/Head/a.ts',
      ],
    ];
    for (const operation of [
      'file-read-data',
      'file-write-create',
      'file-write-data',
      'file-write-unlink',
    ])
      assert.deepEqual(refused({}, operation, files), [], operation);

    const guarded = [
      ...['node_modules/kept/.idea/a', 'node_modules/a/.git', 'node_modules/a/HEAD', 'a/commondir'],
      ...['.idea/a', '.vscode/node_modules/a', '.ssh/config'],
    ];
    const readOnly = ['/Users/me/ws/node_modules/kept'];
    assert.deepEqual(refused({ readOnly }, 'file-write-create', guarded), guarded);
  });

  it("lets a command listen unless its network is off, and keeps the user's ports closed", () => {
    const rulesFor = (change: object) =>
      wrap(change).args[1]!.match(/(?<=allow network-)\w+(?= \(\w+ ip "[^"]*\*")/g);
    assert.deepEqual([{ isCommand: true, filter }, { isCommand: true }, { filter }].map(rulesFor), [
      ['bind', 'inbound'],
      null,
      null,
    ]);
  });

  it("closes the user's temporary folders, and lets the shims only be read", () => {
    const files = [
      'private/tmp/a',
      'private/var/tmp/a',
      'private/var/folders/x/y/T/tmp.0123456789',
    ];
    const all = [...files, `${SHIMS.slice(1)}/mktemp`];
    assert.deepEqual(refused({}, 'file-read-data', all, ''), files);
    assert.deepEqual(refused({}, 'file-write-data', all, ''), all);
  });

  it("gives a browser and Apple's tools the private folders, and the filter", () => {
    const given = { TMPDIR: '/tmp/own', HOME: '/Users/me/store/home', PATH: '/bin' };
    const { env } = wrap({ filter }, '/', given);
    assert.deepEqual(
      [env.MAC_CHROMIUM_TMPDIR, env.CFFIXED_USER_HOME, env.TMPPREFIX, env.xcrun_db, env.PATH],
      ['/tmp/own', given.HOME, '/tmp/own/zsh', '/tmp/own/xcrun_db', `${SHIMS}:/bin`],
    );
    const own = { ...given, PLAYWRIGHT_MCP_PROXY_SERVER: 'own' };
    assert.deepEqual(
      [env, wrap({}, '/', given).env, wrap({ filter }, '/', own).env].map(
        (each) => each.PLAYWRIGHT_MCP_PROXY_SERVER,
      ),
      ['http://127.0.0.1:4321', undefined, 'own'],
    );
  });

  it('gives them to Java too', function () {
    const HOME = `/Users/me/Application Support/O'Neil "x"`;
    const { JAVA_TOOL_OPTIONS } = wrap({ filter }, '/', {
      HOME,
      TMPDIR: '/tmp',
      JAVA_TOOL_OPTIONS: '-Down=1',
    }).env;
    const { status, stderr } = spawnSync('java', ['-XshowSettings:properties', '-version'], {
      env: { PATH: process.env.PATH, JAVA_TOOL_OPTIONS },
      encoding: 'utf8',
    });
    if (status === null) this.skip();
    const proxy = ['https.proxyPort = 4321', 'http.nonProxyHosts = '];
    for (const setting of [`user.home = ${HOME}`, ...proxy, 'own = 1'])
      assert.ok(stderr.includes(` ${setting}\n`), stderr);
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

describe('mktemp on macOS', () => {
  it('gets a template in TMPDIR, unless it has one or a folder', function () {
    onlyOn(this, 'linux', 'darwin');
    const [shims, top] = [writeShims(scratch()), scratch({ 'own tmp/a': '' })];
    // Linux's mktemp would follow TMPDIR by itself, so the variable is kept from it.
    const script = fs.readFileSync(path.join(shims, 'mktemp'), 'utf8');
    const mktemp = (...args: string[]) => {
      const hiding = script.replaceAll('exec ', 'exec env -u TMPDIR ');
      const options = { cwd: top, env: { PATH: process.env.PATH, TMPDIR: `${top}/own tmp/` } };
      const made = String(execFileSync('/bin/sh', ['-c', hiding, 'sh', ...args], options)).trim();
      const file = path.resolve(top, made);
      const kind = fs.statSync(file).isDirectory() ? '/' : '';
      return path.relative(top, file).replace(/\w+$/, 'X') + kind;
    };
    assert.deepEqual(
      [[], ['-d'], ['--directory'], ['-qdt', 'a b'], ['here.XXXXXX'], ['-p', top]].map((args) =>
        mktemp(...args),
      ),
      ['own tmp/tmp.X', 'own tmp/tmp.X/', 'own tmp/tmp.X/', 'own tmp/a b.X/', 'here.X', 'tmp.X'],
    );
    fs.accessSync(path.join(shims, 'mktemp'), fs.constants.X_OK);
  });
});
