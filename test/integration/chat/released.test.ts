// The files in test/samples/v1 were written by the first release, and are never edited.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { ROOT } from '../../../scripts/processes.ts';
import { MessageDraft } from '../../../src/core/chat/draft.ts';
import { callsIn, textOf } from '../../../src/core/chat/events.ts';
import { jsonOf } from '../../../src/core/chat/export.ts';
import { Log } from '../../../src/core/chat/log/log.ts';
import { keySlot } from '../../../src/core/models/providers.ts';
import { Storage } from '../../../src/core/storage/storage.ts';
import { readConfigFile } from '../../../src/mcp/config/config-file.ts';
import { describePolicy } from '../../../src/mcp/effective-policy.ts';
import { Authorizer } from '../../../src/mcp/oauth/authorizer.ts';
import { startHost, type Options } from '../../support/host.ts';
import { onlyOn, scratch } from '../../support/scratch.ts';
import { vaultOn } from '../../support/vault.ts';
import { readEntry } from '../../../src/mcp/config/server-config.ts';
import { loadListing } from '../../../src/mcp/listing-cache.ts';
import { markedTools } from '../../../src/core/permissions/switches.ts';
import { permissionsIn } from '../../support/choices.ts';
import { changedTools } from '../../../src/core/permissions/pins.ts';

const SAMPLES = path.join(ROOT, 'test/samples/v1');
/** The folder that was open when the samples were written. */
const PROJECT = '/tmp/sample/project';
const WRITTEN = new Storage(path.join(SAMPLES, 'storage'), () => ({
  file: undefined,
  folders: [`file://${PROJECT}`],
}));
const read = (name: string) => fs.readFileSync(path.join(SAMPLES, name), 'utf8');
const json = (name: string) => JSON.parse(read(name)) as Record<string, unknown>;

/** A new window on the first release's storage, with the project in a scratch folder. */
async function upgraded(options: Options = {}) {
  const notes = fs.readFileSync(path.join(ROOT, 'test/support/servers/notes.mjs'));
  const folder = scratch({ 'docs/a.txt': '', 'notes.mjs': notes });
  const servers = { notes: { command: 'node', args: ['notes.mjs'] } };
  const host = await startHost({
    folders: [folder],
    servers,
    rules: [],
    ...options,
  });
  fs.cpSync(WRITTEN.servers, path.join(host.globalStorage, 'servers', path.basename(host.chats)), {
    recursive: true,
  });
  const state = JSON.parse(read('state.json').replaceAll(PROJECT, folder)) as object;
  for (const [key, value] of Object.entries(state))
    (key.startsWith('pins.') ? host.globalState : host.state()).set(key, value);
  host.reopen(WRITTEN.chats);
  return { host, folder };
}

describe('what the first release stored', () => {
  it('opens as the same chats, with their traces, the draft and the export', async () => {
    const { host } = await upgraded();
    assert.deepEqual((await host.openChats.history.list()).map(({ title }) => title).sort(), [
      'Again. (branch)',
      'Notes',
    ]);
    const { chat } = host.agent;
    assert.deepEqual(JSON.parse(jsonOf(chat.log)), json('export.json'));
    assert.match(chat.trace.requestOf(host.events('step').at(-1)!.id)!.body, /メモを読んで/);
    assert.ok(chat.trace.wireRecordsOf(host.events('manual')[0]!.call.id).length > 0);
    assert.deepEqual(
      host.draft.attachments.map(({ label }) => label),
      ['Image 1', 'a.txt:1'],
    );
    assert.deepEqual(await host.turn({ text: 'Still here.' }), { reason: 'answered' });
    assert.match(host.model.seen[0]!.user.join(), /attached.*メモを読んで.*Queued\./s);
  });

  it("keeps a server's home, grants, pins, roots, access and tool choices, also through an edit and a new workspace", async function () {
    onlyOn(this, 'linux', 'darwin');
    const { host, folder } = await upgraded();
    await host.servers.refresh();
    host.settings.servers = { notes: { command: 'node', args: ['notes.mjs', '--verbose'] } };
    assert.equal((await host.call('notes__keep', { text: 'second' })).text, 'first\nsecond\n');
    assert.deepEqual(
      permissionsIn(host).map(({ type }) => type),
      ['tools'],
    );
    const { config, listing } = host.servers.named('notes')!;
    const changed = { ...listing!, tools: [{ ...listing!.tools[0]!, description: 'New.' }] };
    assert.equal(changedTools(host.ledger.here(), { config, listing: changed }).length, 1);

    for (const file of [undefined, 'untitled:1']) {
      await host.switchTo([folder], file);
      const { policy } = host.servers.named('notes')!;
      assert.deepEqual(
        [
          policy.roots.map((root) => root.path),
          inEnglish(describePolicy(policy)),
          ...markedTools(host.ledger.here(), 'off', 'notes'),
          ...markedTools(host.ledger.here(), 'favourite', 'notes'),
        ],
        [[path.join(folder, 'docs')], 'reads its roots, network off', 'erase', 'keep'],
      );
    }
  });

  it("reads a server's cached list", () => {
    const variables = { folder: PROJECT, folders: [], home: '/', env: {} };
    const config = readEntry('notes', { command: 'node', args: ['notes.mjs'] }, variables);
    const { era, listing } = loadListing(WRITTEN.servers, config)!;
    assert.deepEqual([era, listing.tools.map(({ name }) => name)], ['legacy', ['keep', 'erase']]);
  });

  it('keeps consent, and asks when a restriction is dropped afterwards', async () => {
    const asked: string[] = [];
    const { host } = await upgraded({
      servers: {},
      proposed: json('mcp.json'),
      input: () => Promise.resolve(undefined),
      consent: ({ config }) => (asked.push(config.name), Promise.resolve('declined')),
    });
    await host.servers.startAll();
    assert.deepEqual(asked, []);
    host.settings.proposed = { ...json('mcp.json'), sandbox: {} };
    await host.servers.startAll();
    assert.deepEqual(asked, ['lint']);
  });

  it('finds its keys, inputs and tokens', async () => {
    const vault = new Map(Object.entries(json('vault.json') as Record<string, string>));
    const variables = { folder: PROJECT, folders: [], home: '/', env: {} };
    const [docs] = readConfigFile('mcp.json', read('mcp.json'), variables).servers;
    assert.deepEqual(
      [vault.get(docs!.inputs[0]!.slot), vault.get(keySlot('https://models.example.com'))],
      ['sample-answer-1', 'sample-answer-1'],
    );

    const [slot, stored] = [...vault].find(([key]) => key.startsWith('oauth.v1:'))!;
    const [url] = JSON.parse(slot.slice('oauth.v1:'.length)) as [string];
    const { secrets } = await startHost();
    const fetch = (_: unknown, init?: RequestInit) =>
      Promise.resolve(new Response(new Headers(init?.headers).get('authorization')));
    const browser = {
      route: () => assert.fail(),
      signIn: () => assert.fail(),
      askCredentials: () => assert.fail(),
    };
    const authorizer = new Authorizer(
      'web',
      { type: 'http', url, headers: {} },
      { vault: vaultOn(vault), secrets, fetch, browser },
    );
    const { tokens } = JSON.parse(stored) as { tokens: { access_token: string } };
    assert.equal(await (await authorizer.fetch(url)).text(), `Bearer ${tokens.access_token}`);
  });
});

describe('a chat that the first release damaged by redacting', () => {
  const words = fs
    .readdirSync(path.join(SAMPLES, 'damaged'))
    .flatMap((name) => /^(\w+)\.jsonl$/.exec(name)?.[1] ?? []);
  for (const word of words) {
    it(`"${word}" opens with what was said, goes on, and keeps its original`, async () => {
      const original = read(`damaged/${word}.jsonl`);
      const host = await startHost();
      host.reopen(scratch({ 'a.jsonl': original, 'shown.v1': 'a.jsonl' }));
      const calls = host.agent.chat.events.flatMap(callsIn);
      assert.deepEqual(
        host.events('user').map(({ text }) => text),
        ['One.', 'Two.'],
      );
      assert.deepEqual(
        host.events('result').map(({ call }) => call),
        calls.map(({ id }) => id),
      );
      assert.equal(host.events('end').length, 2);
      assert.match(host.notices().at(-1)!, /repaired, and the original is kept as a\.jsonl/);
      assert.doesNotMatch(host.notices().join(), /could not be read/);
      if (word === 'result')
        assert.deepEqual(
          host.events('result').map(({ outcome, parts }) => [outcome, textOf(parts)]),
          [
            ['ok', 'ping'],
            ['error', 'It went wrong.'],
          ],
        );

      assert.deepEqual(await host.turn({ text: 'Three.' }), { reason: 'answered' });
      assert.doesNotMatch(JSON.stringify(host.model.bodies), /"(name|id)":"[^"]*\[/);
      assert.equal(fs.readFileSync(path.join(host.chats, 'a.jsonl'), 'utf8'), original);
      assert.equal(Log.open(host.agent.chat.log.file).events.length, host.agent.chat.events.length);
      assert.deepEqual(
        (await host.openChats.history.list()).map(({ title }) => title),
        ['One.'],
      );
    });
  }

  it('has its draft back too', () => {
    const folder = scratch({ 'draft.v1.json': read('damaged/draft.v1.json') });
    const { attachments } = new MessageDraft(
      folder,
      (text) => text,
      () => undefined,
    );
    assert.deepEqual(attachments, [
      { kind: 'file', label: 'a.md', parts: [{ type: 'text', text: 'Hello.' }] },
    ]);
  });
});
