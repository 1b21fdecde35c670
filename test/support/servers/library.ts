// A server with what is not a plain tool: resources, prompts, completions, media and tasks.
import { appendFileSync } from 'node:fs';
import {
  completable,
  inputRequired,
  McpServer,
  ResourceTemplate,
} from '@modelcontextprotocol/server';
import { InMemoryTaskStore, TasksExtension } from '@modelcontextprotocol/server/ext/tasks';
import * as z from 'zod';

const say = (text: string) => ({ content: [{ type: 'text' as const, text }] });
const CITIES = ['Kyoto', 'Kobe', '東京'];
const complete = (typed: string) => CITIES.filter((city) => city.startsWith(typed));
const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

const store = new InMemoryTaskStore();
let note = 'First draft';

/** Set where changes are not announced by the server that made them. */
export const announcer: { updated?: (uri: string) => void } = {};

export function library() {
  const tasks = new TasksExtension(store, { defaultPollIntervalMs: 50 });
  const server = new McpServer(
    { name: 'library', version: '1.0.0' },
    { capabilities: { logging: {}, resources: { subscribe: true } }, extensions: [tasks] },
  );
  const tool = server.registerTool.bind(server);
  server.server.setRequestHandler('resources/subscribe', () => ({}));
  server.server.setRequestHandler('resources/unsubscribe', () => ({}));

  server.registerResource('note', 'lib://note.md', {}, ({ href }) => ({
    contents: [{ uri: href, text: note }],
  }));
  server.registerResource(
    'city',
    new ResourceTemplate('lib://city/{name}', { list: undefined, complete: { name: complete } }),
    {},
    ({ href }, { name }) => ({ contents: [{ uri: href, text: `About ${String(name)}` }] }),
  );
  server.registerPrompt(
    'trip',
    {
      description: 'Plan a trip',
      argsSchema: z.object({
        city: completable(z.string(), complete),
        days: z.string().optional(),
      }),
    },
    ({ city, days = 'some' }) => ({
      messages: [
        { role: 'user', content: { type: 'text', text: `Plan ${days} days in ${city}.` } },
      ],
    }),
  );

  tool(
    'write_note',
    { inputSchema: z.object({ text: z.string() }) },
    async ({ text }, { mcpReq }) => {
      note = text;
      await mcpReq.log('warning', 'the note changed');
      if (announcer.updated) announcer.updated('lib://note.md');
      else await server.server.sendResourceUpdated({ uri: 'lib://note.md' });
      return say('written');
    },
  );
  tool('bulk', { inputSchema: z.object({ megabytes: z.number() }) }, ({ megabytes }) =>
    say('x'.repeat(megabytes * 2 ** 20)),
  );
  tool('media', {}, () => ({
    structuredContent: { degrees: 3 },
    content: [
      { type: 'text', text: 'Here.' },
      { type: 'image', mimeType: 'image/png', data: PIXEL },
      {
        type: 'audio',
        mimeType: 'audio/wav',
        data: 'UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=',
      },
      { type: 'resource_link', name: 'note', uri: 'lib://note.md' },
      {
        type: 'resource',
        resource: { uri: 'lib://a.txt', mimeType: 'text/plain', blob: btoa('Embedded') },
      },
      {
        type: 'resource',
        resource: { uri: 'lib://a.zip', mimeType: 'application/zip', blob: 'AAAA' },
      },
    ],
  }));

  // Asks a question and ends with the answer, or else waits to be cancelled.
  tool(
    'task',
    { inputSchema: z.object({ cancelled: z.string().optional() }) },
    async ({ cancelled }, context) => {
      const created = await tasks.create(context);
      const task = store.handle(created.taskId);
      await task.status('Digging');
      const question = inputRequired.elicit({
        message: 'Go on?',
        requestedSchema: { type: 'object', properties: {} },
      });
      if (cancelled) task.signal.addEventListener('abort', () => appendFileSync(cancelled, 'x'));
      else
        void task
          .requireInput({ question })
          .then((answers) => task.complete(say(JSON.stringify(answers))));
      return created;
    },
  );
  return server;
}
