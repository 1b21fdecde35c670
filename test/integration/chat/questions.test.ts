import assert from 'node:assert/strict';
import type { Answer, FrontEnd, Question } from '../../../src/core/chat/questions/question.ts';
import { startHost, type Options } from '../../support/host.ts';
import { until } from '../../support/scratch.ts';
import { answering } from '../../support/servers/answering.ts';

const FORM = {
  type: 'form',
  form: { server: 's', message: 'Well?', fields: [] },
} satisfies Question;
const PAGE = { type: 'page', server: 's', host: 'example.com' } satisfies Question;

/** A host whose front end keeps each question open until the test answers it. */
async function withPrompts(options?: Options, isCard?: FrontEnd['isCard']) {
  const shown: { question: Question; answer: (answer: Answer | 'card') => void }[] = [];
  const ask: FrontEnd['ask'] = (question) =>
    new Promise((answer) => shown.push({ question, answer }));
  const host = await startHost({ ...options, frontEnd: { ask, isCard } });
  return {
    host,
    prompt: (index: number) => until(() => shown[index]),
    types: () => shown.map(({ question }) => question.type),
  };
}

describe('a front end that only asks', () => {
  it('can deny and name every question', async () => {
    const [own, proposed] = [await answering(['t']), await answering(['t'])];
    const named: string[] = [];
    const host = await startHost({
      servers: { own: { url: own.url }, keyed: { url: '${input:address}' } },
      proposed: { proposed: { url: proposed.url } },
      rules: [],
      frontEnd: { ask: ({ type }) => (named.push(type), Promise.resolve({ type: 'deny' })) },
    });
    assert.equal((await host.call('own__t', {})).outcome, 'denied');
    assert.deepEqual(named.sort(), ['call', 'consent', 'input']);
    assert.deepEqual([own.calls, host.questions.pending], [[], []]);
  });

  it('gets the questions one at a time, without those that were withdrawn', async () => {
    const { host, prompt, types } = await withPrompts();
    const { chat } = host.agent;
    const withdrawal = new AbortController();
    const first = chat.ask(PAGE);
    const withdrawn = chat.ask(PAGE, withdrawal.signal);
    const last = chat.ask(FORM);
    await prompt(0);
    withdrawal.abort();
    await assert.rejects(withdrawn, { name: 'AbortError' });
    assert.deepEqual([types(), chat.live.questions, chat.awaitsUser], [['page'], [], true]);
    (await prompt(0)).answer({ type: 'page' });
    (await prompt(1)).answer({ type: 'deny' });
    assert.deepEqual([await first, await last], [{ type: 'page' }, { type: 'deny' }]);
    assert.deepEqual([types(), chat.awaitsUser], [['page', 'form'], false]);
  });

  it('goes on after a question that is withdrawn while it shows, or is answered as another', async () => {
    const { host, prompt } = await withPrompts();
    const withdrawal = new AbortController();
    const withdrawn = host.questions.ask(FORM, withdrawal.signal);
    const mistaken = host.questions.ask(FORM);
    await prompt(0);
    withdrawal.abort();
    await assert.rejects(withdrawn, { name: 'AbortError' });
    (await prompt(1)).answer({ type: 'page' });
    await assert.rejects(mistaken, TypeError);
    assert.deepEqual(host.questions.pending, []);
  });
});

describe('an open form', () => {
  it("holds up neither cards nor a question about the user's own undo", async () => {
    const { host, prompt, types } = await withPrompts({}, ({ type }) => type === 'page');
    const { chat } = host.agent;
    void chat.ask(FORM);
    await prompt(0);
    for (const question of [PAGE, PAGE, FORM]) void chat.ask(question);
    void chat.ask({ type: 'conflicts', conflicts: [], redo: false });
    assert.deepEqual([types(), chat.live.questions.length], [['form', 'conflicts'], 2]);
  });

  it('holds up a consent, which is then given for the entry that is shown', async () => {
    const { url } = await answering(['t']);
    const { host, prompt, types } = await withPrompts({ proposed: { s: { url: `${url}?old` } } });
    void host.questions.ask(FORM);
    const started = host.servers.startAll();
    const { proposal: unseen } = (await until(() => host.servers.named('s'))).config;
    host.settings.proposed = { s: { url } };
    await host.servers.refresh();
    (await prompt(0)).answer({ type: 'deny' });
    (await prompt(1)).answer({ type: 'consent' });
    await started;
    assert.equal(host.servers.named('s')!.state.type, 'ready');
    assert.notEqual(host.servers.named('s')!.config.proposal!.digest, unseen!.digest);
    assert.deepEqual(types(), ['form', 'consent']);
  });
});

describe('a question that several need', () => {
  it('is asked once for an input that two servers share', async () => {
    const { url } = await answering(['t']);
    const entry = { url, headers: { 'x-key': '${input:key}' } };
    const { host, prompt, types } = await withPrompts({ servers: { a: entry, b: entry } });
    const started = host.servers.startAll();
    (await prompt(0)).answer({ type: 'input', value: 'dummy-key-1' });
    await started;
    assert.deepEqual(
      [types(), host.servers.all.map(({ state }) => state.type)],
      [['input'], ['ready', 'ready']],
    );
  });

  it('is asked once for a server that two turns want, also when it is declined', async () => {
    const { url } = await answering(['t']);
    const { host, prompt, types } = await withPrompts({ proposed: { s: { url } } });
    const starts = [host.servers.startAll(), host.servers.startAll()];
    (await prompt(0)).answer({ type: 'deny' });
    await Promise.all(starts);
    assert.deepEqual(types(), ['consent']);
  });
});
