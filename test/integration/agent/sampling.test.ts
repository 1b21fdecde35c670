import assert from 'node:assert/strict';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { clientFeatures } from '../../../src/core/agent/server-requests.ts';
import type { SamplingRequest } from '../../../src/core/chat/live.ts';
import type { Answer } from '../../../src/core/chat/questions/question.ts';
import { readEntry } from '../../../src/mcp/config/server-config.ts';
import { startHost, type Options } from '../../support/host.ts';
import type { ScriptedCall, Step } from '../../support/models/script.ts';
import { stdioFixture } from '../../support/servers/entries.ts';
import { handmade, streamTo } from '../../support/servers/handmade.ts';
import { until } from '../../support/scratch.ts';
import type { ServerResponse } from 'node:http';
import { Log } from '../../../src/core/chat/log/log.ts';
import { permissionsIn, revokeAll } from '../../support/choices.ts';

const HAIKU = {
  messages: [{ role: 'user' as const, content: { type: 'text' as const, text: 'A haiku' } }],
  maxTokens: 100,
};

/** A host with no server, whose user sends each request that they are asked about to `choice`. */
async function sampling(choice: 'allow' | 'deny' | 'review', options?: Options) {
  const user = { choice, asked: [] as SamplingRequest[] };
  const confirmSampling = (request: SamplingRequest) => (
    user.asked.push(request),
    Promise.resolve(user.choice)
  );
  const host = await startHost({ ...options, dialogs: { confirmSampling } });
  const features = clientFeatures({ ...host, settings: () => host.settings }, () => host.openChats);
  const sample = (params = {}, command = 'server') => {
    const server = readEntry(
      's',
      { command },
      { folder: undefined, folders: [], home: '/', env: {} },
    );
    return features.sample(
      { ...HAIKU, ...params },
      { server, call: undefined, chat: undefined, signal: new AbortController().signal },
    );
  };
  /** Allows one request from the card with a standing grant, and denies whatever is asked later. */
  const grant = async (terms: Extract<Answer, { type: 'sampling' }>['grant']) => {
    host.model.play(...Array<Step>(20).fill({ text: 'Ok.' }));
    const first = sample();
    await host.respond({
      type: 'sampling',
      model: host.settings.model,
      maxTokens: 100,
      system: '',
      texts: ['A haiku'],
      grant: terms,
    });
    await host.respond({ type: 'reply', text: 'Ok.' });
    await first;
    user.choice = 'deny';
  };
  return { host, user, sample, grant };
}

describe('sampling', () => {
  const AMPLE = { tokens: 100_000, perMinute: 100 };

  const STOPS: [string, object, Step, string | undefined, string][] = [
    ['the cap', {}, { text: 'One', end: 'length' }, 'maxTokens', 'One'],
    [
      'a stop sequence that the provider ignored',
      { stopSequences: ['END'] },
      { text: 'One END two' },
      'stopSequence',
      'One ',
    ],
    [
      'an end that the provider does not explain',
      { stopSequences: ['END'] },
      { text: 'One' },
      undefined,
      'One',
    ],
  ];
  for (const [what, params, step, stopReason, text] of STOPS) {
    it(`gives the stop reason ${String(stopReason)} for ${what}`, async () => {
      const { host, sample } = await sampling('allow', { provider: 'ollama' });
      host.model.play(step);
      const result = await sample(params);
      assert.deepEqual([result?.stopReason, result?.content], [stopReason, { type: 'text', text }]);
    });
  }

  it("follows a hint only among the enabled models, which at first is the chat's", async () => {
    const { host, user, sample } = await sampling('deny', { provider: 'ollama' });
    const modelPreferences = { hints: [{ name: 'unknown' }, { name: 'Sonnet' }] };
    await sample({ modelPreferences });
    host.settings.samplingModels = [host.settings.model, 'anthropic/claude-sonnet-5-6'];
    await sample({ modelPreferences });
    assert.deepEqual(
      user.asked.map(({ models }) => models[0]),
      ['ollama/tiny:1b', 'anthropic/claude-sonnet-5-6'],
    );
  });

  it('lets the user write the reply when there is no model', async () => {
    const { host, sample } = await sampling('deny');
    host.settings.model = '';
    const result = sample();
    await host.respond({ type: 'sampling', maxTokens: 100, system: '', texts: [] });
    await host.respond({ type: 'reply', text: '手書き' });
    assert.deepEqual(await result, {
      role: 'assistant',
      model: 'human',
      stopReason: 'endTurn',
      content: { type: 'text', text: '手書き' },
    });
  });

  it('sends the model no message that the user has emptied, and no request without one', async () => {
    const { host, sample } = await sampling('review');
    const messages = [...HAIKU.messages, ...HAIKU.messages];
    const allow = (texts: string[]) =>
      host.respond({
        type: 'sampling',
        model: host.settings.model,
        maxTokens: 100,
        system: 'Be brief.',
        texts,
      });
    host.model.play({ text: 'Ok.' });
    const result = sample({ messages });
    await allow([' ', 'A tanka']);
    await Promise.all([result, host.respond({ type: 'reply', text: 'Ok.' })]);
    assert.deepEqual(host.model.seen[0]!.user, ['A tanka']);

    await Promise.all([assert.rejects(sample({ messages }), /has no message/), allow(['', '\n'])]);
    assert.equal(host.model.seen.length, 1);
  });

  it("tells the card the server's own token limit, up to which the cap can be raised", async () => {
    const { user, sample } = await sampling('deny');
    await sample({ maxTokens: 5000 });
    assert.deepEqual([user.asked[0]!.maxTokens, user.asked[0]!.serverMaxTokens], [4096, 5000]);
  });

  it('counts what a withheld reply has cost', async () => {
    const { host, sample } = await sampling('review');
    host.model.play({ text: 'Private.' });
    const result = sample();
    await host.respond({
      type: 'sampling',
      model: host.settings.model,
      maxTokens: 100,
      system: '',
      texts: ['A haiku'],
    });
    await host.respond({ type: 'deny' });
    assert.deepEqual([await result, host.events('request')[0]?.usage?.output], [undefined, 20]);
  });

  for (const [limit, terms, lapse] of [
    ['budget', { ...AMPLE, tokens: 400 }, /budget of 400 tokens/],
    ['rate', { ...AMPLE, perMinute: 3 }, /3 requests in this minute/],
  ] as const) {
    it(`runs unasked under a grant until its ${limit} is reached, also in parallel`, async () => {
      const { user, sample, grant } = await sampling('review');
      await grant({ scope: 'chat', ...terms });
      const results = await Promise.all([sample(), sample(), sample(), sample()]);
      assert.deepEqual(results.map(Boolean), [true, true, false, false]);
      assert.match(inEnglish(user.asked.at(-1)!.whyAskedAgain!), lapse);
    });
  }

  for (const scope of ['chat', 'workspace'] as const) {
    it(`keeps a grant to its ${scope} and its program, until it is revoked`, async () => {
      const { host, sample, grant } = await sampling('review');
      await grant({ scope, ...AMPLE });
      host.reopen();
      assert.deepEqual([await sample(), await sample({}, 'impostor')].map(Boolean), [true, false]);
      const { file } = host.agent.chat.log;
      host.openChats.startNew();
      assert.equal(Boolean(await sample()), scope === 'workspace');
      host.openChats.open(file);
      assert.ok(await sample());
      await revokeAll(host);
      assert.equal(await sample(), undefined);
    });
  }

  it('charges a grant nothing for a request that the provider rejects, and reports each rejection', async () => {
    const { host, user, sample, grant } = await sampling('review');
    await grant({ scope: 'chat', tokens: 400, perMinute: 2 });
    const spent = () => permissionsIn(host).map((grant) => host.ledger.spent(grant));
    const before = spent();
    host.model.play(...Array<Step>(4).fill({ status: 400 }), { text: 'Ok.' });
    for (let count = 0; count < 4; count++) await assert.rejects(sample());
    assert.deepEqual([spent(), host.notices().length], [before, 4]);
    assert.ok(await sample());
    assert.equal(user.asked.length, 1);
  });

  it('logs a request that comes late in the chat that called the server, and not in the one that is open', async () => {
    let stream: ServerResponse | undefined;
    const server = await handmade('2025-11-25', {
      GET(_, __, response) {
        streamTo((stream = response));
        return undefined;
      },
    });
    const host = await startHost({
      servers: { s: { url: server.url } },
      dialogs: { confirmSampling: () => Promise.resolve('allow') },
    });
    await host.call('s__t', {});
    const { file } = host.agent.chat.log;
    host.openChats.startNew();
    host.model.play({ text: 'Late.' });
    streamTo(await until(() => stream), {
      id: 'late',
      method: 'sampling/createMessage',
      params: HAIKU,
    });
    await until(() => server.count('answer'));
    assert.deepEqual([host.agent.chat.events, Log.open(file).events.at(-1)?.type], [[], 'request']);
  });

  it("counts toward the turn's steps", async () => {
    const host = await startHost({
      servers: { s: stdioFixture() },
      maxSteps: 2,
      dialogs: { confirmSampling: () => Promise.resolve('allow') },
    });
    const call: ScriptedCall = ['s__ask', { method: 'sampling/createMessage', params: HAIKU }];
    assert.deepEqual(await host.turn({ calls: [call] }, { text: 'Sampled.' }), {
      reason: 'cap',
      steps: 2,
    });
  });
});
