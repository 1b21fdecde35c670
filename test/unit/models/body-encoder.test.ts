import assert from 'node:assert/strict';
import path from 'node:path';
import fc from 'fast-check';
import { TraceFile } from '../../../src/core/chat/log/trace-file.ts';
import { BodyEncoder } from '../../../src/core/models/anthropic/request.ts';
import { userMessage, type Message } from '../../../src/core/models/model.ts';
import { scratch } from '../../support/scratch.ts';

/** Each step drops some messages at the end, adds others, and may change the system prompt. */
const steps = fc.array(
  fc.record({
    dropped: fc.nat(2),
    added: fc.array(fc.constantFrom('', ' ', 'a', '日本語', '😀"]}', 'x'.repeat(300)), {
      maxLength: 3,
    }),
    system: fc.constantFrom('Same.', 'Same.', 'Same.', '別。'),
  }),
);

describe("the bodies of Claude's requests", () => {
  it('are right in bytes that are reused, and the trace gives each one back', () => {
    const file = path.join(scratch(), 'chat.jsonl');
    let chats = 0;
    fc.assert(
      fc.property(steps, (changes) => {
        const encoder = new BodyEncoder();
        const trace = new TraceFile({ file, id: `chat${chats++}` });
        let history: { text: string; message: Message }[] = [];
        const expected = changes.map(({ dropped, added, system }, step) => {
          history = history
            .slice(0, Math.max(0, history.length - dropped))
            .concat(added.map((text) => ({ text, message: userMessage(text) })));
          const messages = history.map(({ message }) => message);
          const body = encoder.encode({ system }, { system, tools: [], messages });
          trace.addRequest(`${step}`, { to: 'here', body });
          return JSON.stringify({
            system,
            messages: history
              .filter(({ text }) => text.trim())
              .map(({ text }) => ({ role: 'user', content: [{ type: 'text', text }] })),
          });
        });
        assert.deepEqual(
          changes.map((_, step) => trace.requestOf(`${step}`)?.body),
          expected,
        );
      }),
      { numRuns: 100 },
    );
  });
});
