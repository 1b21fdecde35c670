import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { startHost, type Host, type Options } from '../../support/host.ts';
import { brokenPrefixes } from '../../support/models/prefixes.ts';
import type { Line, Step } from '../../support/models/script.ts';
import { scratch, writeFiles, type Files } from '../../support/scratch.ts';
import { GITHUB_TOKEN } from '../../support/tokens.ts';

const DONE = { text: 'Done.' };
const read = (file: string): Step => ({ calls: [['read_file', { path: file }]] });
const scoped = (header: string, body: string) => `---\n${header}\n---\n${body}`;
const open = (files: Files, options: Options = {}) =>
  startHost({ folders: [scratch(files)], ...options });

/** Each planted instruction is a word such as `RULE_a`. This gives those of the last request. */
const rulesSent = (host: Host) =>
  JSON.stringify(host.model.bodies.at(-1)).match(/(?<=RULE_)\w+/g) ?? [];

async function rulesAfter(host: Host, ...lines: Line[]) {
  assert.deepEqual(await host.turn(...lines, DONE), { reason: 'answered' });
  return rulesSent(host);
}

const listed = (host: Host) =>
  host.events('instructions').map(({ files }) => files.map(({ name }) => name));

describe('instructions in the system prompt', () => {
  const HOME = {
    '.codex/AGENTS.md': 'RULE_codex',
    '.claude/CLAUDE.md': 'RULE_home @~/notes/style.md',
    'notes/style.md': 'RULE_style',
    '.claude/rules/a.md': 'RULE_homeRule',
    '.copilot/instructions/a.instructions.md': scoped('applyTo: "**"', 'RULE_homeCopilot'),
    'Documents/Cline/Rules/a.md': 'RULE_homeCline',
  };
  const USERS = ['codex', 'home', 'style', 'homeRule', 'homeCopilot', 'homeCline', 'setting'];

  it("come from the repository's root down to the opened folder, and then from the user", async () => {
    const outer = scratch({
      'AGENTS.md': 'RULE_aboveRepository',
      'repo/.git/HEAD': '',
      'repo/AGENTS.md': 'RULE_root',
      'repo/.clinerules': 'RULE_clineFile',
      'repo/other/AGENTS.md': 'RULE_sibling',
      'repo/apps/AGENTS.md': 'RULE_overridden',
      'repo/apps/AGENTS.override.md': 'RULE_override',
    });
    const folder = path.join(outer, 'repo/apps/web');
    writeFiles(folder, {
      'AGENTS.md': 'RULE_agents',
      'CLAUDE.md': 'RULE_claude',
      'CLAUDE.local.md': 'RULE_local',
      '.github/copilot-instructions.md': 'RULE_copilot',
      '.github/instructions/deep/all.instructions.md': scoped('applyTo: **', 'RULE_all'),
      '.github/instructions/manual.instructions.md': 'RULE_manual',
      '.clinerules/規約.txt': 'RULE_cline',
      '.clinerules/workflows/deploy.md': 'RULE_workflow',
      '.cline/rules/a.md': 'RULE_newCline',
      '.cursorrules': 'RULE_cursor',
      'src/AGENTS.md': 'RULE_below',
    });
    const host = await startHost({ folders: [folder], machine: { home: scratch(HOME) } });
    host.settings.instructions = 'RULE_setting';
    const project =
      'root clineFile override agents claude local copilot all cline newCline cursor'.split(' ');
    assert.deepEqual(await rulesAfter(host), [...project, ...USERS]);
    assert.deepEqual(host.notices(), [
      'A file without applyTo is used only if you attach it: .github/instructions/manual.instructions.md',
    ]);
    const [names = []] = listed(host);
    assert.deepEqual(
      [names[0], names[3], names[11], names.at(-1)],
      ['../../AGENTS.md', 'AGENTS.md', '~/.codex/AGENTS.md', 'rootbound.instructions'],
    );
  });

  it("are only the user's own in an untrusted workspace", async () => {
    const machine = { home: scratch(HOME) };
    const host = await open({ 'AGENTS.md': 'RULE_a' }, { trusted: false, machine });
    host.settings.instructions = 'RULE_setting';
    assert.deepEqual(await rulesAfter(host), USERS);
  });

  it("leave out a file of the user's that a rule denies", async () => {
    const rules = [{ tool: 'workspace/read_file', args: { path: '\\.claude/' }, action: 'deny' }];
    const host = await open({}, { rules, machine: { home: scratch(HOME) } });
    assert.deepEqual(await rulesAfter(host), ['codex', 'homeCopilot', 'homeCline']);
  });

  it('do not take a home that is kept in git for the repository', async () => {
    const home = scratch({
      '.git/HEAD': '',
      'diary.md': 'RULE_diary',
      'p/AGENTS.md': '@../diary.md',
    });
    const host = await startHost({ folders: [path.join(home, 'p')], machine: { home } });
    assert.deepEqual(await rulesAfter(host), []);
    assert.deepEqual(host.notices(), ['~/diary.md is not used: It is outside the repository.']);
  });

  it('name each of several folders, and give their shared root once', async () => {
    const top = scratch({
      '.git/HEAD': '',
      'AGENTS.md': 'RULE_root',
      'a/AGENTS.md': 'RULE_a',
      'b/CLAUDE.md': 'RULE_b',
    });
    const host = await startHost({ folders: ['a', 'b'].map((name) => path.join(top, name)) });
    assert.deepEqual(await rulesAfter(host), ['root', 'a', 'b']);
    assert.deepEqual(listed(host), [['a/../AGENTS.md', 'a/AGENTS.md', 'b/CLAUDE.md']]);
  });

  const AGENTS = '# AGENTS.md\n\nRULE_a\n\n## Tests\n\nRULE_b\n';
  for (const [kind, claude, more] of [
    ['a link', undefined, []],
    ['a copy from Windows', `\ufeff${AGENTS.replaceAll('\n', ' \r\n')}`, []],
    ['a copy in UTF-16', Buffer.from(`\ufeff${AGENTS}`, 'utf16le'), []],
    ['an import', '@AGENTS.md\n', []],
    ['an import with more', '@./AGENTS.md\n\nRULE_c', ['c']],
    ['a copy with more', `${AGENTS.replace('AGENTS', 'CLAUDE')}RULE_c\n## D\nRULE_d`, ['c', 'd']],
    ['the same words under another heading', '## Releases\n\nRULE_b', ['b']],
  ] as const)
    it(`say nothing twice when CLAUDE.md is ${kind}`, async () => {
      const host = await open({ 'AGENTS.md': AGENTS, ...(claude && { 'CLAUDE.md': claude }) });
      if (!claude) fs.symlinkSync('AGENTS.md', path.join(host.folders[0]!, 'CLAUDE.md'));
      assert.deepEqual(await rulesAfter(host), ['a', 'b', ...more]);
      assert.deepEqual(listed(host), [['AGENTS.md', ...(more.length > 0 ? ['CLAUDE.md'] : [])]]);
      assert.deepEqual(host.notices(), []);
    });

  it('keep text between two horizontal rules', async () => {
    const host = await open({ '.clinerules/a.md': scoped('Mind RULE_a\nNote: RULE_b', 'RULE_c') });
    assert.deepEqual(await rulesAfter(host), ['a', 'b', 'c']);
  });

  it('are listed again only when the list changes', async () => {
    const host = await open({ 'AGENTS.md': 'RULE_a' });
    await rulesAfter(host);
    host.reopen();
    await rulesAfter(host);
    writeFiles(host.folders[0]!, { 'CLAUDE.md': 'RULE_b' });
    assert.deepEqual(await rulesAfter(host), ['a', 'b']);
    assert.deepEqual(listed(host), [['AGENTS.md'], ['AGENTS.md', 'CLAUDE.md']]);
  });

  it('fit a small window, and the chat says what was cut or left out', async () => {
    const rules = Array.from({ length: 40 }, (_, n) => [
      `.clinerules/${n}.md`,
      `${n} `.repeat(400),
    ]);
    const host = await open(
      {
        'AGENTS.md': `RULE_long ${'長'.repeat(9000)} RULE_end`,
        'CLAUDE.md': 'RULE_short',
        ...(Object.fromEntries(rules) as Files),
      },
      { override: { window: 4000 } },
    );
    assert.deepEqual(await rulesAfter(host), ['long', 'short']);
    const { system } = host.model.seen[0]!;
    assert.ok(Buffer.byteLength(system.slice(system.indexOf('Instructions from'))) <= 1800);
    assert.deepEqual(
      host.notices().map((text) => text.slice(0, 85)),
      [
        'This model gets only the beginnings of 2 instruction files: AGENTS.md, .clinerules/0.',
        'This model has no room for 39 of the instruction files: .clinerules/1.md, .clinerules',
      ],
    );
  });

  it('give AGENTS.md most of a small window, however many rules there are', async () => {
    const rules = 'abcdef'
      .split('')
      .map((name) => [`.clinerules/${name}.md`, `${name} `.repeat(2000)]);
    const agents = `${'x '.repeat(1100)}RULE_end`;
    const files = { 'AGENTS.md': agents, ...(Object.fromEntries(rules) as Files) };
    assert.deepEqual(await rulesAfter(await open(files, { override: { window: 8192 } })), ['end']);
  });

  it('count the problems after the first ten', async () => {
    const rules = Array.from({ length: 30 }, (_, n) => [`${n}.md`, `RULE_${n}`]);
    const host = await open({});
    fs.symlinkSync(
      scratch(Object.fromEntries(rules) as Files),
      path.join(host.folders[0]!, '.clinerules'),
    );
    assert.deepEqual(await rulesAfter(host), []);
    assert.deepEqual(host.notices().slice(10), ['Instruction files have 20 more problems.']);
  });

  it('name the cause for each file that cannot be used', async () => {
    const host = await open({
      'AGENTS.md': 'x'.repeat(2 ** 20 + 1),
      'CLAUDE.md': Buffer.from([1, 0, 2]),
      'CLAUDE.local.md': Buffer.from([0x93, 0xfa]),
      '.github/copilot-instructions.md/a': '',
      '.github/instructions/a.instructions.md': scoped('applyTo: [1', 'RULE_a'),
      '.clinerules': 'RULE_b',
    });
    assert.deepEqual(await rulesAfter(host), ['b']);
    assert.deepEqual(host.notices(), [
      'AGENTS.md is not used: It is larger than 1 MB.',
      'CLAUDE.md is not used: It is not text. Save it as UTF-8.',
      'CLAUDE.local.md has characters that do not decode. Save it as UTF-8.',
      '.github/copilot-instructions.md is not used: It is not a file, or is a broken link.',
      '.github/instructions/a.instructions.md is not used: Its applyTo must be a glob or a list of globs, of at most 4000 characters.',
    ]);
  });
});

describe('imports in instructions', () => {
  it('are found in sentences, and not in code, comments or addresses', async () => {
    const host = await open({
      'CLAUDE.md': [
        'See @README, **@docs/__a__.md** and (@docs/my\\ b.md#top). 詳細は@docs/規約.mdを参照。',
        '<rules>\n@docs/c.md\n</rules>',
        'Not `@no.md`, ``a ` @no.md``, me@no.md, @types/node, @/components or @docs.',
        '```\n@no.md\n```\n\n    @no.md\n\n<!--\n\n@no.md\n-->',
      ].join('\n\n'),
      README: 'RULE_readme',
      'docs/__a__.md': 'RULE_a @near.md',
      'docs/near.md': 'RULE_near',
      'docs/my b.md': 'RULE_b',
      'docs/規約.md': 'RULE_japanese',
      'docs/c.md': 'RULE_c',
      'no.md': 'RULE_no',
    });
    assert.deepEqual(await rulesAfter(host), ['readme', 'a', 'near', 'b', 'japanese', 'c']);
    assert.deepEqual(host.notices(), []);
  });

  it('end at a cycle, and after four hops', async () => {
    const chain = [1, 2, 3, 4, 5].map((n) => [`${n}.md`, `RULE_${n} @CLAUDE.md @${n + 1}.md`]);
    const host = await open({
      'CLAUDE.md': 'RULE_0 @1.md @gone.md',
      ...(Object.fromEntries(chain) as Files),
    });
    assert.deepEqual(await rulesAfter(host), ['0', '1', '2', '3', '4']);
    assert.deepEqual(host.notices(), [
      '5.md is not used: Imports are followed only 4 deep.',
      'gone.md is not used: CLAUDE.md imports it, but it does not exist.',
    ]);
  });

  it('reach no secret, nothing that a rule restricts, and nothing outside the repository', async () => {
    const home = scratch({ 'diary.md': 'RULE_diary' });
    const top = scratch({
      '.git/config': 'RULE_git',
      'shared.md': 'RULE_shared',
      'data.csv': 'RULE_data',
      'app/.env': 'RULE_env',
      'app/private/a.md': 'RULE_private',
      'app/token.md': `RULE_token ${GITHUB_TOKEN}`,
      'app/AGENTS.md':
        '@.env @env.md @../.git/config @private/a.md @~/diary.md @../data.csv @../shared.md @token.md',
    });
    const folder = path.join(top, 'app');
    fs.symlinkSync('.env', path.join(folder, 'env.md'));
    fs.symlinkSync(path.join(home, 'diary.md'), path.join(folder, 'CLAUDE.md'));
    const rules = [{ tool: 'workspace/read_file', args: { path: '^private' }, action: 'deny' }];
    const host = await startHost({ folders: [folder], machine: { home }, rules });
    assert.deepEqual(await rulesAfter(host), ['shared', 'token']);
    assert.ok(!JSON.stringify([host.model.bodies, host.agent.chat.events]).includes(GITHUB_TOKEN));
    assert.deepEqual(host.notices(), [
      '.env is not used: It is a kind of file that holds secrets.',
      'env.md is not used: It is a kind of file that holds secrets.',
      '../.git/config is not used: It is a kind of file that holds secrets.',
      'private/a.md is not used: One of your rules restricts reading it.',
      '~/diary.md is not used: It is outside the repository.',
      '../data.csv is not used: It is outside the opened folder, and is not Markdown.',
      'CLAUDE.md is not used: It is outside the repository.',
    ]);
  });

  it('are not read when every read asks, though AGENTS.md is', async () => {
    const rules = [{ tool: '*', action: 'ask' }];
    const host = await open({ 'AGENTS.md': 'RULE_a @b.md', 'b.md': 'RULE_b' }, { rules });
    assert.deepEqual(await rulesAfter(host), ['a']);
  });

  it("follow the user's own link, but not one that the workspace has put in its way", async () => {
    const dotfiles = scratch({
      'claude.md': 'RULE_own @more.md @~/p/a.md',
      'more.md': 'RULE_more',
    });
    const home = scratch({ '.claude/x': '', 'p/x': '', 'diary.md': 'RULE_diary' });
    fs.symlinkSync(path.join(dotfiles, 'claude.md'), path.join(home, '.claude/CLAUDE.md'));
    fs.symlinkSync('../diary.md', path.join(home, 'p/a.md'));
    const host = await startHost({ folders: [path.join(home, 'p')], machine: { home } });
    assert.deepEqual(await rulesAfter(host), ['own', 'more']);
    assert.deepEqual(host.notices(), ['a.md is not used: It is outside the repository.']);
  });
});

describe('instructions for some files', () => {
  const PROJECT = {
    'AGENTS.md': 'RULE_root',
    'api/AGENTS.md': 'RULE_api @../AGENTS.md @style.md',
    'api/style.md': 'RULE_style',
    'api/db/CLAUDE.md': 'RULE_db',
    'api/db/a.sql': 'a',
    'api/b.ts': 'b',
    'node_modules/x/AGENTS.md': 'RULE_dependency',
    'node_modules/x/c.js': 'c',
  };

  for (const provider of ['anthropic', 'openai', 'ollama'] as const)
    it(`come once, with the first result from their folder, on ${provider}`, async () => {
      const host = await open(PROJECT, { provider });
      assert.deepEqual(await rulesAfter(host, read('node_modules/x/c.js')), ['root']);
      await host.turn(read('api/b.ts'), read('api/db/a.sql'), DONE);
      assert.match(
        host.model.seen.at(-1)!.results.at(-1)!,
        /^a\s*\[These .*\n.*db.CLAUDE.md:\nRULE_db$/,
      );
      host.reopen();
      const sent = await rulesAfter(host, read('api/db/a.sql'));
      assert.deepEqual(sent.sort(), ['api', 'db', 'root', 'style']);
      assert.deepEqual(listed(host).slice(1), [
        ['api/AGENTS.md', 'api/style.md'],
        ['api/db/CLAUDE.md'],
      ]);
      if (provider === 'anthropic')
        assert.deepEqual(brokenPrefixes(host), { compared: 6, broken: [] });
    });

  it('come with an attached file, before the question', async () => {
    const host = await open(PROJECT);
    host.model.play(DONE);
    const parts = [{ type: 'text', text: 'b' } as const];
    await host.agent.send('Fix it.', [{ kind: 'selection', label: 'api/b.ts:1-2', parts }]);
    assert.deepEqual(rulesSent(host), ['root', 'api', 'style']);
    assert.match(host.model.seen[0]!.user.at(-1)!, /Fix it\.$/);
  });

  it('do not come with a call that was denied', async () => {
    const rules = [{ tool: 'workspace/read_file', args: { path: 'b.ts' }, action: 'deny' }];
    assert.deepEqual(await rulesAfter(await open(PROJECT, { rules }), read('api/b.ts')), ['root']);
  });

  it('come again when they have changed, but not into a request that is retried', async () => {
    const host = await open(PROJECT);
    await host.turn(read('api/b.ts'), { status: 400 });
    writeFiles(host.folders[0]!, { 'api/style.md': 'RULE_new' });
    host.model.play(DONE);
    await host.agent.resume();
    assert.deepEqual(host.model.bodies.at(-1), host.model.bodies.at(-2));
    assert.deepEqual(await rulesAfter(host, read('api/b.ts')), ['root', 'api', 'style', 'new']);
  });

  it('are in every request of a long turn, through folds and summaries', async () => {
    const host = await open(
      { ...PROJECT, 'api/b.ts': `${'b'.repeat(59)}\n`.repeat(40) },
      { override: { window: 4000 }, maxSteps: 6 },
    );
    const sent: string[] = [];
    const line: Line = ({ tools }) => {
      if (tools.length === 0) return { text: 'Reading.' };
      sent.push(rulesSent(host).join());
      const args = { path: 'api/b.ts', start_line: sent.length };
      return { calls: [['read_file', args]], text: 'x '.repeat(1200) };
    };
    await host.turn(...Array<Line>(20).fill(line));
    assert.ok(host.events('summary').length > 0 && host.events('fold').length > 0);
    assert.deepEqual(sent, ['root', ...Array<string>(5).fill('root,api,style')]);
  });

  it("reach a child agent, and not its parent's model", async () => {
    const host = await open(PROJECT);
    host.model.play(read('api/b.ts'), DONE);
    await host.agent.begin({ type: 'user', text: 'Go.' }, async () => {
      await host.agent.runChild({ text: 'Look.', call: 'c' }, new AbortController().signal);
      return { reason: 'answered' };
    });
    assert.deepEqual(rulesSent(host), ['root', 'api', 'style']);
    assert.deepEqual(listed(host), [['api/AGENTS.md', 'api/style.md']]);
    assert.deepEqual(await rulesAfter(host), ['root']);
  });

  const COPILOT = '.github/instructions/a.instructions.md';
  for (const [file, header, matching, other] of [
    [COPILOT, 'applyTo: "**/*.ts, **/*.tsx"', 'src/a.tsx', 'a.js'],
    [COPILOT, 'description: Use: always\napplyTo: **/*.{py,pyi} # Python', 'a.pyi', 'a.ts'],
    [COPILOT, "applyTo: '*.md'", 'docs/a.md', 'a.ts'],
    [COPILOT, "applyTo: ['議事録/**', '!**/old.txt']", '議事録/a.txt', '議事録/old.txt'],
    [
      '.claude/rules/a.md',
      'paths:\n  - "src/**"\n\n  - {lib,bin}/*.js\nx: y',
      'lib/a.js',
      'x/src/a',
    ],
    [COPILOT, 'applyTo: [**/*.ts, **/*.js]', 'src/a.js', 'a.py'],
    [COPILOT, 'applyTo: "**/*.ts", "**/*.js"', 'src/a.js', 'a.py'],
    [COPILOT, "applyTo: '**.cs, **.csproj'", 'src/a.cs', 'a.py'],
    [COPILOT, 'applyTo： *.ts、*.js', 'src/a.js', 'a.py'],
    ['.claude/rules/a.md', 'paths:\n  - src/**\n  - !src/old/**', 'src/a.js', 'src/old/a.js'],
    ['.claude/rules/a.md', 'paths: src/api', 'src/api/a.js', 'src/a.js'],
    ['.clinerules/a.md', 'paths:\n- docs/', 'docs/a/b.md', 'a.md'],
  ] as const)
    it(`follow ${JSON.stringify(header)}`, async () => {
      const text = `\ufeff${scoped(header, 'RULE_a').replaceAll('\n', '\r\n')}`;
      const rules = [{ tool: 'workspace/write_file', action: 'allow' }];
      const host = await open({ [file]: text, [other]: 'x' }, { rules });
      assert.deepEqual(await rulesAfter(host, read(other)), []);
      const write: Step = { calls: [['write_file', { path: matching, content: 'x' }]] };
      assert.deepEqual(await rulesAfter(host, write), ['a']);
      assert.deepEqual(host.notices(), []);
    });
});
