import assert from 'node:assert/strict';
import { anthropic, CLAUDE, KEY } from '../../support/models/anthropic.ts';
import { startHost } from '../../support/host.ts';
import { png } from '../../support/files/images.ts';
import { deadAddress, listen } from '../../support/scratch.ts';
import { scripted } from '../../support/models/script.ts';

describe('Claude', () => {
  const failureOf = (ending: object | undefined) => JSON.stringify(ending);

  it('is asked to think and to cache', async () => {
    const host = await startHost();
    await host.turn({ text: 'Hi.' });
    const { thinking, cache_control } = host.model.bodies[0]!;
    assert.deepEqual(
      [thinking, cache_control],
      [{ type: 'adaptive', display: 'summarized' }, { type: 'ephemeral' }],
    );
  });

  it('names a wrong key, and answers the same message once it is right', async () => {
    const host = await startHost();
    host.settings.key = 'wrong';
    assert.match(
      failureOf(await host.turn({ text: 'Hi.' })),
      /rejected the API key.*"remedy":"key"/,
    );
    host.settings.key = KEY;
    await host.agent.resume();
    assert.deepEqual(host.model.seen[0]?.user, ['Go.']);
  });

  it('names an unknown model and an address that does not answer', async () => {
    const host = await startHost();
    host.settings.model = 'anthropic/claude-nine';
    assert.match(failureOf(await host.turn()), /does not know anthropic\/claude-nine/);
    host.settings.baseUrl = await deadAddress();
    assert.match(failureOf(await host.turn()), /Cannot reach 127.0.0.1.*ECONNREFUSED/);
  });

  it('does not carry the key along a redirect', async () => {
    const host = await startHost();
    const moved = await listen((request, response) =>
      response.writeHead(307, { location: host.model.url + request.url! }).end(),
    );
    host.settings.baseUrl = moved.url;
    assert.match(failureOf(await host.turn({ text: 'Hi.' })), /HTTP 307/);
    assert.deepEqual(host.model.seen, []);
  });
});

describe('the stand-in for the Anthropic API', () => {
  const user = (...content: object[]) => ({ role: 'user', content });
  const assistant = (...content: object[]) => ({ role: 'assistant', content });
  const text = { type: 'text', text: 'Hi' };
  const use = { type: 'tool_use', id: 'a', name: 't', input: {} };
  const result = { type: 'tool_result', tool_use_id: 'a' };
  const image = {
    type: 'image',
    source: { type: 'base64', media_type: 'image/png', data: png(8001).data },
  };

  const REFUSED = {
    'temperature is not accepted': { temperature: 0 },
    'thinking must be adaptive': { thinking: { type: 'enabled', budget_tokens: 1024 } },
    'tool_choice cannot be forced': { tool_choice: { type: 'any' } },
    'prefill is not supported': { messages: [user(text), assistant(text)] },
    'bad schema root in t': { tools: [{ name: 't', input_schema: { type: 'object', oneOf: [] } }] },
    'bad tool name a.b': { tools: [{ name: 'a.b', input_schema: { type: 'object' } }] },
    'messages.2 must answer exactly [a]': { messages: [user(text), assistant(use), user(text)] },
    'tool results must come first': { messages: [user(text), assistant(use), user(text, result)] },
    'invalid signature': {
      messages: [
        user(text),
        assistant({ type: 'thinking', thinking: '', signature: 'x' }),
        user(text),
      ],
    },
    'image has too many pixels': { messages: [user(image)] },
  };
  for (const [why, change] of Object.entries(REFUSED)) {
    it(`refuses with "${why}"`, async () => {
      const model = await scripted(anthropic);
      const { status } = await fetch(`${model.url}/v1/messages`, {
        method: 'POST',
        headers: { authorization: `Bearer ${KEY}` },
        body: JSON.stringify({ model: CLAUDE, max_tokens: 9, messages: [user(text)], ...change }),
      });
      assert.deepEqual([status, model.faults.splice(0)], [400, [why]]);
    });
  }
});
