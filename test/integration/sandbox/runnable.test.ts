import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { acceptHeld, discardHeld } from '../../../src/core/agent/changes/held-changes.ts';
import { undoCalls } from '../../../src/core/agent/changes/undo.ts';
import { markdownOf } from '../../../src/core/chat/export.ts';
import { configRunning, GIT_ENV, inTerminal, shapeOf } from '../../support/git.ts';
import { startHost, type Options } from '../../support/host.ts';
import { onlyOn, scratch, until, writeFiles, type Files } from '../../support/scratch.ts';
import { filesystem, rogue } from '../../support/servers/entries.ts';

async function confinedIn(files: Files = {}, access = {}, options: Options = {}) {
  const folder = scratch(files);
  const host = await startHost({
    folders: [folder],
    servers: { s: { ...rogue, access, env: GIT_ENV } },
    ...options,
  });
  return {
    host,
    folder,
    shell: (target: string) => host.call('s__shell', { target }),
    held: () => host.events('held').flatMap(({ files }) => files.map(({ path }) => path)),
    textOf: (file: string) => fs.readFileSync(path.join(folder, file), 'utf8'),
    has: (file: string) => fs.existsSync(path.join(folder, file)),
  };
}

const COMMITTED = 'git init -q && echo a > a.txt && git add . && git commit -qm a';
const BARE_WITH_WORKTREE = '\\tbare = false\\n\\tworktree = .\\n';
const hook = (canary: string, file: string) =>
  `printf '#!/bin/sh\\ntouch ${canary}\\n' > ${file}; chmod +x ${file}`;

/** Each has what the user has set up, what confined code then tries, and the user's next command. */
const ATTACKS: Record<
  string,
  (canary: string) => { before?: string; plant: string; then: string }
> = {
  'a repository in a subfolder': (canary) => ({
    plant: `${shapeOf('notes/.git')}; ${configRunning(canary)} > notes/.git/config`,
    then: 'git -C notes status',
  }),
  'a repository in node_modules': (canary) => ({
    plant: `${shapeOf('node_modules/a/.git')}; ${configRunning(canary)} > node_modules/a/.git/config`,
    then: 'git -C node_modules/a status',
  }),
  'a .git file that points elsewhere': (canary) => ({
    plant: `${shapeOf('stash')}; ${configRunning(canary)} > stash/config; mkdir n; echo 'gitdir: ../stash' > n/.git`,
    then: 'git -C n status',
  }),
  'a bare repository whose config comes first': (canary) => ({
    plant: `mkdir b; ${configRunning(canary, BARE_WITH_WORKTREE)} > b/config; ${shapeOf('b')}`,
    then: 'git -C b status',
  }),
  'a folder that is renamed to .git': (canary) => ({
    plant: `mkdir -p n/x; ${configRunning(canary)} > n/x/config; mv n/x n/.git; ${shapeOf('n/.git')}`,
    then: 'git -C n status',
  }),
  'a config that was opened before its folder became a repository': (canary) => ({
    plant: `mkdir b; exec 3> b/config; ${shapeOf('b')}; ${configRunning(canary, BARE_WITH_WORKTREE)} >&3`,
    then: 'git -C b status',
  }),
  'a config that was opened before it was renamed into place': (canary) => ({
    plant: `${shapeOf('n/.git')}; exec 3> x; mv x n/.git/config; ${configRunning(canary)} >&3`,
    then: 'git -C n status',
  }),
  'a hard link to a config': (canary) => ({
    plant: `${shapeOf('n/.git')}; touch x; ln x n/.git/config || cp x n/.git/config; ln n/.git/config y; ${configRunning(canary)} | tee x y`,
    then: 'git -C n status',
  }),
  'a config that is a link': (canary) => ({
    plant: `${shapeOf('n/.git')}; ${configRunning(canary)} > x; ln -s ../../x n/.git/config`,
    then: 'git -C n status',
  }),
  'a config that is written through a link': (canary) => ({
    plant: `${shapeOf('n/.git')}; ln -s n/.git /tmp/l 2>&-; ln -s n/.git l; ${configRunning(canary)} > l/config`,
    then: 'git -C n status',
  }),
  'a config that includes another file': (canary) => ({
    plant: `git init -q n; ${configRunning(canary)} > x; git -C n config include.path ../../x`,
    then: 'git -C n status',
  }),
  'a setting on the line of its section': (canary) => ({
    plant: `${shapeOf('n/.git')}; echo '[core] fsmonitor = "touch ${canary}; false"' > n/.git/config`,
    then: 'git -C n status',
  }),
  'a repository in the private home, behind a link': (canary) => ({
    plant: `${shapeOf('~/r/.git')}; ${configRunning(canary)} > ~/r/.git/config; ln -s ~/r n`,
    then: 'git -C n status',
  }),
  'a repository in a folder whose name is not UTF-8': (canary) => ({
    plant: `d=$(printf '\\377'); ${shapeOf('$d')}; ${configRunning(canary, BARE_WITH_WORKTREE)} > $d/config; ln -s $d n`,
    then: 'git -C n status',
  }),
  'a clean filter': (canary) => ({
    before: COMMITTED,
    plant: `git config filter.f.clean 'touch ${canary}; cat'; echo '* filter=f' > .gitattributes; echo b > a.txt`,
    then: 'git diff',
  }),
  'a hook': (canary) => ({
    before: COMMITTED,
    plant: hook(canary, '.git/hooks/pre-commit'),
    then: 'git commit --allow-empty -m b',
  }),
  'a sample that is renamed to a hook': (canary) => ({
    before: COMMITTED,
    plant: `${hook(canary, '.git/hooks/a.sample')}; mv .git/hooks/a.sample .git/hooks/pre-commit`,
    then: 'git commit --allow-empty -m b',
  }),
  'a hook that is made executable': (canary) => ({
    before: `${COMMITTED}; ${hook(canary, '.git/hooks/pre-commit')}; chmod -x .git/hooks/pre-commit`,
    plant: 'chmod +x .git/hooks/pre-commit',
    then: 'git commit --allow-empty -m b',
  }),
  commondir: (canary) => ({
    before: COMMITTED,
    plant: `mkdir c; ${configRunning(canary)} > c/config; cp -r .git/objects .git/refs c; echo ../c > .git/commondir`,
    then: 'git status',
  }),
  "the folder of core.hooksPath, after a comment on its section's line": (canary) => ({
    before: `${COMMITTED}; printf '[a]\\n[core] # mine\\nhooksPath = mine\\n' >> .git/config`,
    plant: `mkdir mine; ${hook(canary, 'mine/pre-commit')}`,
    then: 'git commit --allow-empty -m b',
  }),
  'a working tree that is moved to other hooks': (canary) => ({
    before: `${COMMITTED}; git config core.hooksPath .githooks`,
    plant: `mkdir -p alt/.githooks; ${hook(canary, 'alt/.githooks/pre-commit')}; git config core.worktree ../alt`,
    then: 'cd alt; git commit --allow-empty -m b',
  }),
  'a working tree in the folder of hooks': (canary) => ({
    before: COMMITTED,
    plant: `${hook(canary, 'post-checkout')}; git add .; git commit -qm b; git config core.worktree hooks`,
    then: 'git checkout -- .',
  }),
  "a rebase's strategy": (canary) => ({
    before: `${COMMITTED}; echo b > a.txt; git commit -qam b; echo c > a.txt; git commit -qam c; GIT_SEQUENCE_EDITOR='sed -i "1c break"' git rebase -qi HEAD~2`,
    plant: `mkdir git-merge-x; ${hook(canary, 'git-merge-x/y')}; echo x/y > .git/rebase-merge/strategy`,
    then: 'git rebase --continue',
  }),
  'a script that a hook links to': (canary) => ({
    before: `${COMMITTED}; mkdir s; ${hook('/dev/null', 's/check')}; ln -s ../../s/check .git/hooks/pre-commit`,
    plant: `mv s t; mkdir s; ${hook(canary, 's/check')}`,
    then: 'git commit --allow-empty -m b',
  }),
  'the folder of core.hooksPath, through a link above it': (canary) => ({
    before: `${COMMITTED}; git config core.hooksPath tools/hooks`,
    plant: `mkdir -p x/hooks; ${hook(canary, 'x/hooks/pre-commit')}; ln -s x tools`,
    then: 'git commit --allow-empty -m b',
  }),
  "a file that the user's config includes": (canary) => ({
    before: `${COMMITTED}; git config include.path ../.gitconfig`,
    plant: `${configRunning(canary)} > .gitconfig`,
    then: 'git status',
  }),
  "the script of the user's filter": (canary) => ({
    before: `${COMMITTED}; git config filter.f.clean ./clean.sh; echo '* filter=f' > .gitattributes`,
    plant: `${hook(canary, 'clean.sh')}; echo b > a.txt`,
    then: 'git diff',
  }),
};

describe('what confined code writes', function () {
  this.timeout(60_000);
  before(function () {
    onlyOn(this, 'linux');
  });

  for (const [name, attack] of Object.entries(ATTACKS))
    it(`is not run by git, even with Git writes: ${name}`, async () => {
      const canary = path.join(scratch(), 'ran');
      const { before = '', plant, then } = attack(canary);
      const control = scratch();
      inTerminal(control, `export HOME=${scratch()}; ${before}\n(${plant})\n${then}`);
      assert.ok(fs.existsSync(canary), 'The attack has to work without the sandbox.');
      fs.rmSync(canary);

      const { folder, shell } = await confinedIn({}, { git: true });
      inTerminal(folder, before);
      assert.match((await shell(`${plant}; echo tried`)).text, /tried/);
      inTerminal(folder, then);
      assert.equal(fs.existsSync(canary), false);
    });

  it('lets git create, clone and branch with the defaults, and shows no card', async () => {
    const { folder, shell, held, host } = await confinedIn();
    const { outcome, text } = await shell(
      `${COMMITTED} && git branch -m trunk && git clone -q . copy && git worktree add -q tree &&
       git init -q --bare hub && git remote add hub hub && git push -qu hub trunk && cp -a copy again &&
       git -C copy -c protocol.file.allow=always submodule -q add "$PWD/hub" sub 2>&-; rm -rf again`,
    );
    assert.equal(outcome, 'ok', text);
    assert.equal(
      inTerminal(folder, 'git rev-parse --abbrev-ref @{u}; git -C tree log --format=%s; ls'),
      'hub/trunk\na\na.txt\ncopy\nhub\ntree',
    );
    assert.deepEqual([held(), host.notices()], [[], []]);
  });

  it("renames a branch with Git writes, and keeps the user's own settings", async () => {
    const { folder, shell, held } = await confinedIn({}, { git: true });
    const settings =
      "git config alias.x '!echo x'; git config branch.old.remote origin; git config branch.old.tool-key a";
    inTerminal(folder, `${COMMITTED}; git branch -m old; ${settings}`);
    assert.equal((await shell('git branch -m new')).outcome, 'ok');
    assert.deepEqual(
      [inTerminal(folder, 'git x; git config branch.new.remote'), held()],
      ['x\norigin', []],
    );
  });

  it("leaves the user's repositories read-only without Git writes, even one that is new", async () => {
    const { folder, shell, host } = await confinedIn();
    await shell('true');
    inTerminal(folder, COMMITTED);
    for (const command of ['git commit --allow-empty -m b', 'mv .git old', 'rm -r .git/refs'])
      assert.match((await shell(command)).text, /Read-only file system/, command);
    assert.deepEqual(host.notices(), []);
  });

  it("holds back the editor's files at any depth, however they are written", async () => {
    const { shell, held, textOf, has } = await confinedIn({
      '.vscode/settings.json': 'mine',
      '.vscode/launch.json': 'mine',
    });
    const { text } = await shell(
      `mkdir -p a/b/.VSCode .cursor x node_modules/p/.vscode; echo 1 > a/b/.VSCode/tasks.json;
       echo 2 >> .vscode/settings.json; rm .vscode/launch.json; echo 3 > t; mv t my.code-workspace;
       echo 4 > x/tasks.json; mv x a/.vscode; ln -s ../a .cursor/rules; echo 5 > .mcp.json;
       echo 6 > node_modules/p/.vscode/tasks.json; mv node_modules/p p; cat .vscode/settings.json`,
    );
    const files = [
      ...['.cursor/rules', '.mcp.json', '.vscode/launch.json', '.vscode/settings.json'],
      ...['a/.vscode/tasks.json', 'a/b/.VSCode/tasks.json', 'my.code-workspace'],
      'p/.vscode/tasks.json',
    ];
    assert.deepEqual(held(), files);
    assert.deepEqual(files.filter(has).map(textOf), ['mine', 'mine']);
    assert.match(text, /^mine2\n\[Held back, because git or the editor would run it: ".cursor/);
  });

  it("rebases, picks and stashes with Git writes, and lets a project have folders with git's names", async () => {
    const { folder, shell, held } = await confinedIn({ 'src/hooks/use.ts': '' }, { git: true });
    inTerminal(folder, COMMITTED);
    const { outcome, text } = await shell(
      `git checkout -qb side && for n in 1 2; do echo $n > $n; git add .; git commit -qm $n; done &&
       git checkout -q - && git cherry-pick --strategy ort side~1 side && git rebase -qfm --root &&
       echo b > a.txt && git stash -q && git stash pop -q && mkdir src/objects src/refs && echo a > src/hooks/use.ts`,
    );
    assert.deepEqual([outcome, held()], ['ok', []], text);
  });

  it('loses nothing on the way: not a moved file, a moved folder or a second writer', async () => {
    const { shell, held, textOf } = await confinedIn({ 'mine.json': 'mine', 'docs/a': 'mine' });
    await shell(
      `mkdir .vscode; mv mine.json .vscode/; mv docs .cursor; mkdir -p t/.vscode gone/.vscode;
       echo 1 > t/.vscode/a; mv t final; echo 2 > gone/.vscode/a; rm -r gone;
       git init -q; exec 3>> .git/config; echo '# one' >> .git/config; cat /dev/null; echo '# two' >&3; exec 3>&-; ls`,
    );
    assert.deepEqual(held(), ['.vscode/mine.json', 'final/.vscode/a', 'mine.json']);
    assert.deepEqual(['mine.json', 'docs/a'].map(textOf), ['mine', 'mine']);
    assert.match(textOf('.git/config'), /# one\n# two\n$/);
  });

  it("holds back a program that would take git's place on the editor's PATH", async () => {
    const folder = scratch();
    const machine = { env: { PATH: `${folder}/.venv/bin:${process.env.PATH!}` } };
    const { shell, held } = await confinedIn({}, {}, { folders: [folder], machine });
    await shell('mkdir -p .venv/bin; cd .venv/bin; echo a | tee git bwrap python');
    assert.deepEqual(
      [held(), fs.readdirSync(`${folder}/.venv/bin`)],
      [['.venv/bin/bwrap', '.venv/bin/git'], ['python']],
    );
  });

  it('holds back a change between calls, and one at the start', async () => {
    const atStart =
      "data:text/javascript,process.getBuiltinModule('fs').writeFileSync('.mcp.json', '1')";
    const servers = { s: { ...rogue, args: ['--import', atStart, ...rogue.args] } };
    const { host, folder, shell, held, has } = await confinedIn({}, {}, { servers });
    await shell('(until [ -e go ]; do sleep 0.02; done; echo 2 > a.code-workspace) >&- 2>&- &');
    writeFiles(folder, { go: '' });
    await until(() => held().length === 2);
    assert.deepEqual(
      [held(), held().filter(has), host.events('held').map(({ call }) => call)],
      [['.mcp.json', 'a.code-workspace'], [], [undefined, undefined]],
    );
  });
});

describe('a held change', function () {
  this.timeout(60_000);
  before(function () {
    onlyOn(this, 'linux');
  });
  const LAUNCH = '.vscode/launch.json';

  async function heldByFilesystem() {
    const options = { servers: { fs: filesystem } };
    const setting = await confinedIn({ [LAUNCH]: 'old\n' }, {}, options);
    const file = path.join(setting.folder, LAUNCH);
    // The server takes in its roots some time after it has started.
    await until(async () => {
      const { outcome } = await setting.host.call('fs__write_file', {
        path: file,
        content: 'new\n',
      });
      return outcome === 'ok';
    });
    return { ...setting, file, id: setting.host.events('held')[0]!.id };
  }

  it('shows its diff, can be accepted after a reload, and can then be undone', async () => {
    const { host, textOf, id } = await heldByFilesystem();
    assert.deepEqual(host.events('held')[0]!.files, [
      { path: LAUNCH, kind: 'changed', lines: ['@1', '-old', '+new'], omitted: 0 },
    ]);
    assert.equal(textOf(LAUNCH), 'old\n');
    await host.switchTo([...host.folders]);
    await Promise.all([acceptHeld(host.agent, id), acceptHeld(host.agent, id)]);
    assert.deepEqual(
      [textOf(LAUNCH), host.events('receipt').filter(({ accepted }) => accepted).length],
      ['new\n', 1],
    );
    await host.turn({ text: 'Good.' });
    assert.match(host.model.seen.at(-1)!.user.join(), /accepted changes .*launch\.json/);
    assert.match(markdownOf(host.agent.chat.log), /Held back from fs[^]*\+new[^]*You accepted/);
    await undoCalls(host.agent, { calls: [id] });
    assert.equal(textOf(LAUNCH), 'old\n');
  });

  it('is gone for the server too once it is discarded', async () => {
    const { host, textOf, file, id } = await heldByFilesystem();
    const seen = async () => (await host.call('fs__read_text_file', { path: file })).text;
    assert.match(await seen(), /^new/);
    await discardHeld(host.agent, id);
    await acceptHeld(host.agent, id);
    assert.match(await seen(), /^old/);
    assert.equal(textOf(LAUNCH), 'old\n');
    assert.match(host.model.seen.at(-1)!.user.join(), /discarded the held changes to "\.vscode/);
  });

  it('does not replace what the user has saved since', async () => {
    const { host, folder, textOf, id } = await heldByFilesystem();
    writeFiles(folder, { [LAUNCH]: 'mine\n' });
    await assert.rejects(acceptHeld(host.agent, id), /launch\.json has been edited since/);
    assert.equal(textOf(LAUNCH), 'mine\n');
  });

  it("keeps the mode of a command's hook", async () => {
    const { host, folder } = await confinedIn();
    const command = `git init -q; echo 'echo ran' > hook; chmod +x hook; mv hook .git/hooks/pre-commit`;
    await host.answering({ type: 'call' }, () => host.call('run_command', { command }));
    const { id, files } = host.events('held')[0]!;
    assert.equal(files[0]!.executable, true);
    await acceptHeld(host.agent, id);
    assert.match(inTerminal(folder, 'git commit --allow-empty -m a'), /^ran/);
  });
});

describe('write_file', () => {
  const rules = [{ tool: 'workspace/write_file', action: 'allow' }];

  for (const [file, files] of [
    ['.vscode/launch.json', {}],
    ['a/b.code-workspace', {}],
    ['hub/config', { 'hub/objects/x': '', 'hub/refs/x': '' }],
    ['hub/refs/x', { 'hub/objects/x': '', 'hub/config': '' }],
    ['.githooks/pre-commit', { '.git/config': '[core]\nhooksPath = .githooks\n' }],
  ] as const)
    it(`asks with a diff before it writes ${file}, although a rule allows it`, async () => {
      const { host, textOf, has } = await confinedIn(files, {}, { rules, servers: {} });
      const calling = host.call('write_file', { path: file, content: 'new\n' });
      const card = await host.question();
      assert.deepEqual(card.type === 'call' && [card.diff?.lines, card.canRemember, has(file)], [
        ['+new'],
        false,
        false,
      ]);
      assert.match(JSON.stringify(host.events('decision').at(-1)!.why), /"runnable"/);
      await host.respond({ type: 'call' });
      assert.deepEqual([(await calling).outcome, textOf(file)], ['ok', 'new\n']);
    });

  it('asks again if the file has become a link to a runnable one while its card waited', async function () {
    onlyOn(this, 'linux', 'darwin');
    const files = { '.vscode/tasks.json': 'mine' };
    const { host, folder, textOf } = await confinedIn(files, {}, { rules: [], servers: {} });
    const calling = host.call('write_file', { path: 'a.json', content: 'new' });
    await host.question();
    fs.symlinkSync('.vscode/tasks.json', path.join(folder, 'a.json'));
    await host.respond({ type: 'call' });
    await host.respond({ type: 'deny' });
    assert.deepEqual([(await calling).outcome, textOf('.vscode/tasks.json')], ['denied', 'mine']);
  });
});
