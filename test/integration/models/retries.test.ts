import assert from 'node:assert/strict';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { httpFetch } from '../../../src/base/http-fetch.ts';
import { textOf } from '../../../src/core/chat/events.ts';
import { startHost } from '../../support/host.ts';
import type { Step } from '../../support/models/script.ts';
import { until } from '../../support/scratch.ts';

const OVERLOADED: Step = {
  end: 'error',
  error: { type: 'overloaded_error', message: 'Overloaded' },
};

describe('an error inside a stream', () => {
  const TRANSIENT = [
    ['anthropic', OVERLOADED],
    ['anthropic', { end: 'error', error: { type: 'api_error', message: 'Internal error' } }],
    ['openai', { end: 'error', error: { code: 'server_is_overloaded', message: 'Try later' } }],
    ['openai', { end: 'error', error: { code: 502, message: 'Provider disconnected' } }],
    ['openai', { stopReason: 'insufficient_system_resource' }],
  ] as const;
  for (const [provider, step] of TRANSIENT) {
    it(`is retried with the same request after ${JSON.stringify(step)}`, async () => {
      const host = await startHost({ provider });
      const ending = await host.turn(
        { text: 'Half', calls: [['list_files', {}]], ...step },
        { text: 'Whole.' },
      );
      assert.deepEqual([ending, host.events('run')], [{ reason: 'answered' }, []]);
      assert.deepEqual(host.model.bodies[1], host.model.bodies[0]);
      assert.deepEqual(
        host.events('reply').map(({ blocks, finish }) => [textOf(blocks), finish]),
        [
          ['Half', 'failed'],
          ['Whole.', 'complete'],
        ],
      );
    });
  }

  it('shares its two retries with refused requests, and then names the cause', async () => {
    const host = await startHost();
    const ending = await host.turn({ status: 529 }, OVERLOADED, OVERLOADED);
    assert.match(JSON.stringify(ending), /Overloaded.*Retry in a moment/);
    assert.equal(host.model.bodies.length, 3);
  });

  it('is named while it is waited for, and Stop ends the wait', async () => {
    const host = await startHost();
    const waits: string[] = [];
    host.openChats.listen((change) => {
      if (change.type !== 'live' || change.live.activity.type !== 'retry') return;
      if (waits.push(inEnglish(change.live.activity.why)) === 1) void host.agent.stop();
    });
    void host.turn({ text: 'Half', ...OVERLOADED });
    assert.deepEqual(await until(() => host.ending()), { reason: 'stopped' });
    assert.match(waits[0]!, /^127\.0\.0\.1:\d+ is overloaded/);
    assert.deepEqual([host.model.bodies.length, host.events('reply').length], [1, 1]);
  });
});

describe('a request with no response', () => {
  for (const provider of ['anthropic', 'openai'] as const) {
    it(`is sent to ${provider} three times, and its cause is named`, async () => {
      let posts = 0;
      const host = await startHost({
        provider,
        fetch(url, init) {
          if (init?.method !== 'POST') return httpFetch(url, init);
          posts++;
          return Promise.reject(new Error('connect ETIMEDOUT'));
        },
      });
      assert.match(JSON.stringify(await host.turn()), /Cannot reach.*ETIMEDOUT/);
      assert.equal(posts, 3);
    });
  }
});

describe('a refused request', () => {
  for (const status of [429, 502, 503]) {
    it(`is sent to Ollama again after HTTP ${status}`, async () => {
      const host = await startHost({ provider: 'ollama' });
      assert.deepEqual(await host.turn({ status }, { text: 'Hi.' }), { reason: 'answered' });
    });
  }

  it("is not sent again when Ollama's own machine has failed", async () => {
    const host = await startHost({ provider: 'ollama' });
    await host.turn({ status: 500, message: 'model requires more system memory' });
    assert.equal(host.model.bodies.length, 1);
  });

  it('is not sent again when the account has no credit', async () => {
    const host = await startHost({ provider: 'openai' });
    const body = { error: { code: 'insufficient_quota', message: 'Pay.' } };
    assert.match(JSON.stringify(await host.turn({ status: 429, body })), /Check your credit/);
  });
});
