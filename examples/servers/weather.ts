// A stateless HTTP server that answers in plain JSON, protocol 2025-11-25.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  localhostHostValidation,
  localhostOriginValidation,
  NodeStreamableHTTPServerTransport,
} from '@modelcontextprotocol/node';
import { McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { forecastAt } from './forecast.ts';

function weatherServer(): McpServer {
  const server = new McpServer({ name: 'weather', version: '1.0.0' });
  server.registerTool(
    'get_weather',
    {
      description: 'Get the weather forecast for a place in the United States.',
      inputSchema: z.object({
        latitude: z.number().min(-90).max(90).describe('Degrees north, such as 40.71.'),
        longitude: z.number().min(-180).max(180).describe('Degrees east, such as -74.01.'),
      }),
    },
    async ({ latitude, longitude }) => ({
      content: [{ type: 'text', text: await forecastAt(latitude, longitude) }],
    }),
  );
  return server;
}

// Each answers 403 by itself. They keep web pages from reaching a server on loopback.
const checks = [localhostHostValidation(), localhostOriginValidation()];

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  if (!checks.every((check) => check(request, response))) return;
  if (request.url !== '/mcp') return void response.writeHead(404).end();
  if (request.method !== 'POST') return void response.writeHead(405, { allow: 'POST' }).end();

  // With no session, every request gets a server of its own.
  const server = weatherServer();
  const transport = new NodeStreamableHTTPServerTransport({
    sessionIdGenerator: undefined,
    enableJsonResponse: true,
  });
  response.on('close', () => void server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}

const listener = createServer((request, response) => {
  serve(request, response).catch((error: unknown) => response.destroy(error as Error));
});
listener.listen(Number(process.env.PORT ?? 3921), '127.0.0.1', () => {
  const { port } = listener.address() as AddressInfo;
  console.log(`Weather server listening on http://127.0.0.1:${port}/mcp`);
});
