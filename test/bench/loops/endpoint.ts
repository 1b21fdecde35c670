// A scripted Anthropic endpoint that does as little as it can, so that the clients are what is measured.
// Its argument is the number of steps in a turn, and the size of each call.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const [steps = 0, size = 0] = process.argv.slice(2).map(Number);
const CODE = "const { readFile } = await import('node:fs/promises'); // src/core/agent/loop.ts\n";
let times: number[] = [];
let bytes = 0;

function reply(step: number, tool: string) {
  const calls = step <= steps;
  const message = `${step} ${CODE.repeat(size)}`.slice(0, size);
  const call = { type: 'tool_use', id: `toolu_${Date.now()}_${step}`, name: tool, input: {} };
  const usage = { input_tokens: Math.ceil(bytes / 3), output_tokens: 1 };
  const events = [
    {
      type: 'message_start',
      message: {
        id: `msg_${step}`,
        type: 'message',
        role: 'assistant',
        model: 'm',
        content: [],
        usage,
      },
    },
    { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
    ...Array<object>(50).fill({
      type: 'content_block_delta',
      index: 0,
      delta: { type: 'text_delta', text: 'word ' },
    }),
    { type: 'content_block_stop', index: 0 },
    ...(calls
      ? [
          { type: 'content_block_start', index: 1, content_block: call },
          {
            type: 'content_block_delta',
            index: 1,
            delta: { type: 'input_json_delta', partial_json: JSON.stringify({ message }) },
          },
          { type: 'content_block_stop', index: 1 },
        ]
      : []),
    {
      type: 'message_delta',
      delta: { stop_reason: calls ? 'tool_use' : 'end_turn', stop_sequence: null },
      usage: { output_tokens: 60 },
    },
    { type: 'message_stop' },
  ] as { type: string }[];
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
}

let tool = '';
const server = createServer((request, response) => {
  // When each request of the last turn came, and the size of the last one.
  if (request.url === '/turn') {
    response.end(JSON.stringify({ times, bytes }));
    return void (times = []);
  }
  if (request.method !== 'POST') return void response.writeHead(404).end();
  const chunks: Buffer[] = [];
  request.on('data', (chunk: Buffer) => chunks.push(chunk));
  request.on('end', () => {
    bytes = chunks.reduce((sum, { length }) => sum + length, 0);
    if (times.push(performance.timeOrigin + performance.now()) === 1)
      tool = /"name":"(\w*echo)"/.exec(Buffer.concat(chunks).toString())![1]!;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of reply(times.length, tool)) response.write(event);
    response.end();
  });
});
server.keepAliveTimeout = 600_000;
server.listen(0, '127.0.0.1', () =>
  console.log(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`),
);
