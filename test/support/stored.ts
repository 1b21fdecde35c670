import type { ChatEvent, Entry } from '../../src/core/chat/events.ts';

/** Each turn is a question, a call, its result and an answer: four messages. */
export function longChat(turns: number, resultKb = 50): Entry[] {
  const text = `${'x'.repeat(99)}\n`.repeat(10 * resultKb);
  const usage = { input: 100, output: 10, cacheRead: 0, cacheWrite: 0 };
  const tools = [
    { name: 'read_file', server: 'workspace', tool: 'read_file', description: '', schema: {} },
  ];
  const events = Array.from({ length: turns }, (_, index): ChatEvent[] => {
    const [n, call] = [index + 1, `call_${index + 1}`];
    return [
      { type: 'user', text: `Question ${n}` },
      ...(n === 1 ? [{ type: 'setup', model: 'm', system: '', tools } as const] : []),
      { type: 'step', id: `${n}a`, messages: 4 * n - 3 },
      {
        type: 'reply',
        blocks: [{ type: 'call', id: call, name: 'read_file', args: { path: `${n}.txt` } }],
        finish: 'complete',
        usage,
        ms: 1,
      },
      { type: 'run', call },
      { type: 'result', call, outcome: 'ok', parts: [{ type: 'text', text }], ms: 1 },
      { type: 'step', id: `${n}b`, messages: 4 * n - 1 },
      {
        type: 'reply',
        blocks: [{ type: 'text', text: `**Answer** ${n}` }],
        finish: 'complete',
        usage,
        ms: 1,
      },
      { type: 'end', ending: { reason: 'answered' } },
    ];
  });
  return events.flat().map((event, at) => ({ at, event }));
}
