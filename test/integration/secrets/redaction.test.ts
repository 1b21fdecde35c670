import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as tick } from 'node:timers/promises';
import fc from 'fast-check';
import { jsonOf } from '../../../src/core/chat/export.ts';
import { Log } from '../../../src/core/chat/log/log.ts';
import { answering, says } from '../../support/servers/answering.ts';
import { startHost, type Host } from '../../support/host.ts';
import { cleanUp, scratch } from '../../support/scratch.ts';
import { fixture, rogue, WIRES } from '../../support/servers/entries.ts';
import { GITHUB_TOKEN, privateKey } from '../../support/tokens.ts';

/** Everything that is stored or was sent to the model. */
async function everywhere(host: Host) {
  await tick();
  return JSON.stringify([host.model.bodies, host.log, jsonOf(host.agent.chat.log)]);
}

describe('a secret that is an ordinary word', () => {
  it("is hidden in its own server's output and nowhere else, and the user is told once", async () => {
    const [db, other] = [
      await answering(['postgres_query'], () => says('postgres says: order by created_at')),
      await answering(['t'], () => says('postgres')),
    ];
    const host = await startHost({
      folders: [scratch({ a: 'postgres' })],
      servers: {
        db: { url: db.url, headers: { DB_PASSWORD: 'postgres', SORT_KEY: 'created_at' } },
        other: { url: other.url },
      },
    });
    assert.equal(
      (await host.call('db__postgres_query', { db: 'postgres' })).text,
      '[REDACTED] says: order by created_at',
    );
    assert.deepEqual(db.calls[0]!.arguments, { db: 'postgres' });
    assert.equal((await host.call('other__t', {})).text, 'postgres');
    assert.equal((await host.call('read_file', { path: 'a' })).text, 'postgres');
    assert.deepEqual(host.notices(), [
      `The secret that "db" gets as DB_PASSWORD is an ordinary word or number, so it is hidden only in that server's own output.`,
    ]);
    await host.switchTo([...host.folders]);
    host.openChats.startNew();
    await host.call('db__postgres_query', {});
    assert.deepEqual(host.notices(), []);
  });

  it('is hidden in a link that its server gives, and a secret never renames an argument', async () => {
    const link = {
      type: 'resource_link',
      name: 'login swordfish',
      uri: 'db://h/x?password=swordfish',
    };
    const server = await answering(['t'], () => ({ content: [link] }));
    Object.assign(server.tools[0]!.inputSchema, {
      properties: { user_id_2: {} },
      required: ['user_id_2'],
    });
    const host = await startHost({
      servers: { s: { url: server.url, headers: { password: 'swordfish', token: 'user_id_2' } } },
    });
    const { text } = await host.answering({ type: 'call' }, () =>
      host.call('s__t', { user_id_2: 1 }),
    );
    assert.equal(text, '[Resource link: login [REDACTED] <db://h/x?password=[REDACTED]>]');
  });

  it("is hidden in its server's errors and log too", async () => {
    const host = await startHost({
      servers: { s: { ...rogue, env: { PGPASSWORD: 'swordfish' } } },
    });
    assert.equal(
      (await host.call('s__leak', { target: 'PGPASSWORD' })).text,
      'rejected [REDACTED]',
    );
    await host.call('s__shell', {
      target: 'echo "fatal: $PGPASSWORD" >/proc/$PPID/fd/2; kill $PPID',
    });
    assert.doesNotMatch(await everywhere(host), /swordfish/);
  });

  it('can be any value at all, and never makes a log unreadable or renames a tool', async function () {
    this.timeout(120_000);
    const OWN_WORDS =
      'result user call text reply setup step decision allow complete answered error image thinking object toolu toolu_ db__ query_v2 db__query_v2 anthropic type [REDACTED] " \\ 2.0 tools/call'.split(
        ' ',
      );
    const secret = fc.oneof(
      { weight: 4, arbitrary: fc.constantFrom(...OWN_WORDS) },
      fc.string({ minLength: 1 }),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(secret, { minLength: 1, maxLength: 4 }), async (values) => {
        const server = await answering(['query_v2'], () => ({
          ...says(`☃ ${values.join(' ')}`),
          structuredContent: { values },
        }));
        const query = values.map((_, at) => `\${input:${at}}`).join('');
        const host = await startHost({
          servers: { db: { url: server.url, oauth: { scopes: query } } },
          input: (_, { id }) => Promise.resolve(values[Number(id)]),
        });
        const ending = await host.turn(
          { thinking: 'Hm.', text: 'So.', calls: [['db__query_v2', {}]] },
          { text: 'Done.' },
        );
        const { chat } = host.agent;
        assert.deepEqual([ending, server.calls.length], [{ reason: 'answered' }, 1]);
        assert.ok(host.model.seen.every(({ tools }) => tools.includes('db__query_v2')));
        assert.match(host.model.seen[1]!.results[0]!, /^☃/);
        assert.equal(host.events('setup')[0]!.tools.at(-1)!.name, 'db__query_v2');
        assert.deepEqual(Log.open(chat.log.file).events, JSON.parse(JSON.stringify(chat.events)));
        await cleanUp();
      }),
      { numRuns: 60, examples: [[OWN_WORDS]] },
    );
  });
});

describe('a secret in what is cut', () => {
  it('is found in a file of which only some lines are read or searched', async () => {
    const { pem, body } = privateKey('rsa');
    const host = await startHost({ folders: [scratch({ 'deploy.txt': `${pem}host: example\n` })] });
    const last = body.length + 3;
    assert.match(
      (await host.call('read_file', { path: 'deploy.txt', start_line: 2, end_line: 3 })).text,
      /^\[REDACTED\]\n\[REDACTED\]\n\[Lines 2 to 3/,
    );
    assert.equal(
      (await host.call('search_files', { query: body[3]!.slice(0, 6) })).text,
      'No matches.',
    );
    assert.equal(
      (await host.call('search_files', { query: 'host:' })).text,
      `deploy.txt:${last}: host: example`,
    );
    await host.call('search_files', { query: '.', regex: true });
    const all = await everywhere(host);
    assert.deepEqual(
      body.filter((line) => all.includes(line)),
      [],
    );
  });

  it('is found in a key that a server logs line by line, and in the last output of one that dies', async () => {
    const { pem, body } = privateKey('rsa');
    const script = `console.error(fs.readFileSync('a', 'utf8') + fs.readFileSync('b', 'utf8') + ' '.repeat(570) + 'end'); process.exit(1)`;
    const host = await startHost({
      folders: [scratch({ a: pem, b: GITHUB_TOKEN })],
      servers: { s: { command: process.execPath, args: ['-e', script] } },
    });
    await host.turn({ text: 'A.' });
    const all = await everywhere(host);
    assert.match(host.notices().join(), /Its last output/);
    assert.deepEqual(
      [...body, GITHUB_TOKEN.slice(-12)].filter((line) => all.includes(line)),
      [],
    );
  });
});

describe('a secret in what claims to be binary', () => {
  const [blob, encoded] = [{ type: 'blob', data: GITHUB_TOKEN }, btoa(`key: ${GITHUB_TOKEN}`)];

  it('stays out of the log, the trace and the model', async () => {
    const binary = Buffer.from(`\xff\xfe key: ${GITHUB_TOKEN}`, 'latin1').toString('base64');
    const resource = (mimeType: string, data: string) => ({
      type: 'resource',
      resource: { uri: 'a://b', mimeType, blob: data },
    });
    const server = await answering(['t'], () => ({
      content: [
        resource('text/plain', encoded),
        resource('application/octet-stream', binary),
        { type: 'image', mimeType: 'image/png', data: encoded },
      ],
      structuredContent: {
        file: blob,
        bytes: { type: 'blob', data: encoded },
        out: `line\n${GITHUB_TOKEN}`,
        [GITHUB_TOKEN]: true,
      },
    }));
    const host = await startHost({ servers: { s: { url: server.url } } });
    assert.match((await host.call('s__t', {})).text, /key: \[REDACTED\]/);
    const all = await everywhere(host);
    assert.deepEqual(
      [GITHUB_TOKEN, encoded, binary].filter((text) => all.includes(text)),
      [],
    );
  });

  for (const file of [
    blob,
    { type: 'image', data: encoded },
    { type: 'call', seal: GITHUB_TOKEN },
  ]) {
    it(`makes arguments with a ${file.type} ask`, async () => {
      const server = await answering(['t']);
      const host = await startHost({ servers: { s: { url: server.url } } });
      await host.answering({ type: 'deny' }, () => host.call('s__t', { file }));
      assert.match(JSON.stringify(host.events('decision')[0]!.why), /"secret"/);
      assert.ok(!(await everywhere(host)).includes(GITHUB_TOKEN));
    });
  }
});

describe("a form's masked answers", () => {
  for (const [transport, era] of WIRES) {
    it(`stay out of the trace of a ${era} server over ${transport}, and its other answers stay in`, async () => {
      const content = { cvv: 737, otp: '482193', pin: '7', stage: 'production' };
      const properties = {
        cvv: { type: 'integer' },
        otp: { type: 'string' },
        pin: { type: 'string' },
        stage: { type: 'string', description: 'Environment the API key is for' },
      };
      const host = await startHost({
        servers: { s: await fixture(transport, era) },
        dialogs: { fillForm: () => Promise.resolve({ action: 'accept', content }) },
      });
      const params = { message: 'Pay.', requestedSchema: { type: 'object', properties } };
      const { text } = await host.call('s__ask', { method: 'elicitation/create', params });
      await tick();
      const wire = host.agent.chat.trace
        .wireRecordsOf(host.events('run')[0]!.call)
        .filter(({ kind }) => kind !== 'http');
      assert.match(text, /"cvv":\[REDACTED\],"otp":"\[REDACTED\]".*"production"/);
      assert.ok(
        wire.some((message) => message.text.includes('"pin":"[REDACTED]","stage":"production"')),
      );
      assert.doesNotMatch(wire.map((message) => message.text).join(), /\b(737|482193)\b/);
      assert.match(host.notices().join(), /gets as pin is too short to be hidden/);
    });
  }
});

describe('an edit on a card whose arguments hold a secret', () => {
  const R = '[REDACTED]';
  const OTHER = GITHUB_TOKEN.replace('a1', 'z9');
  async function sent(written: object, edit: Record<string, unknown>, again: boolean) {
    const server = await answering(['t']);
    const host = await startHost({ servers: { s: { url: server.url } } });
    const turn = host.call('s__t', written);
    await host.respond({ type: 'call', args: edit });
    if (again) assert.match(JSON.stringify(await host.question()), /not clear which secret/);
    await host.answering({ type: 'deny' }, () => turn);
    assert.ok(!(await everywhere(host)).includes(GITHUB_TOKEN));
    return server.calls[0]?.arguments;
  }

  const CASES: [string, object, Record<string, unknown>, object | undefined][] = [
    [
      'beside it',
      { token: GITHUB_TOKEN, q: 'a' },
      { token: R, q: 'b' },
      { token: GITHUB_TOKEN, q: 'b' },
    ],
    [
      'around it',
      { run: `use ${GITHUB_TOKEN} ${OTHER} a` },
      { run: `now use ${R} ${R} b` },
      { run: `now use ${GITHUB_TOKEN} ${OTHER} b` },
    ],
    [
      'of its list',
      { all: ['a', { t: GITHUB_TOKEN }] },
      { all: [{ t: R }] },
      { all: [{ t: GITHUB_TOKEN }] },
    ],
    [
      'beside its line break',
      { b: `x\n${GITHUB_TOKEN}`, q: 'a' },
      { b: `x\n${R}`, q: 'b' },
      { b: `x\n${GITHUB_TOKEN}`, q: 'b' },
    ],
    [
      'beside its bytes',
      { data: btoa(GITHUB_TOKEN), q: 'a' },
      { data: btoa(R), q: 'b' },
      { data: btoa(GITHUB_TOKEN), q: 'b' },
    ],
    [
      'that swaps two',
      { run: `A=${GITHUB_TOKEN} B=${OTHER}` },
      { run: `B=${R} A=${R}` },
      undefined,
    ],
    ['that removes it', { token: GITHUB_TOKEN, q: 'a' }, { q: 'a' }, { q: 'a' }],
    ['that moves its marker', { token: GITHUB_TOKEN }, { other: R }, undefined],
    ['that leaves one of two alike', { all: [GITHUB_TOKEN, OTHER] }, { all: [R] }, undefined],
  ];
  for (const [what, written, edit, expected] of CASES) {
    it(`${what} ${expected ? 'sends the real value' : 'is asked about again'}`, async () =>
      assert.deepEqual(await sent(written, edit, !expected), expected));
  }
});

describe('an event that is not valid', () => {
  it('is refused, and leaves the chat readable', () => {
    const log = Log.create(path.join(scratch(), 'chats'));
    log.append({ type: 'user', text: 'A' });
    const before = fs.readFileSync(log.file, 'utf8');
    assert.throws(
      () => log.append({ type: 'fold', calls: [], keep: NaN }),
      /"fold" event is not valid/,
    );
    assert.deepEqual([fs.readFileSync(log.file, 'utf8'), log.events.length], [before, 1]);
  });
});

describe("a model's key", () => {
  it('is hidden when the endpoint quotes it in an error', async () => {
    const host = await startHost({ provider: 'openai' });
    const key = (host.settings.key = 'dummy-key-7f3a9c');
    host.model.play({ status: 400, message: `Bad key ${key}` });
    await host.agent.send('Go.');
    assert.match(JSON.stringify(host.ending()), /Bad key \[REDACTED\]/);
  });
});
