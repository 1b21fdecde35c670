// serve.ts <stdio|http> <legacy|modern> [library]: a fixture, speaking exactly one era.
import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { NodeStreamableHTTPServerTransport, toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { fixture } from './fixture.ts';
import { announcer, library } from './library.ts';

const [transport, era, which] = process.argv.slice(2);
const make = which ? library : fixture;
const sessions = new Map<unknown, NodeStreamableHTTPServerTransport>();

async function serveLegacy(request: IncomingMessage, response: ServerResponse) {
  const id = request.headers['mcp-session-id'];
  let session = sessions.get(id);
  if (id && !session) return void response.writeHead(404).end();
  if (!session) {
    const fresh = new NodeStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id): void => void sessions.set(id, fresh),
    });
    await make().connect((session = fresh));
  }
  await session.handleRequest(request, response);
}

if (transport === 'http') {
  const modern = createMcpHandler(make, { legacy: 'reject' });
  if (era === 'modern') announcer.updated = (uri) => modern.notify.resourceUpdated(uri);
  const serve = era === 'legacy' ? serveLegacy : toNodeHandler(modern);
  const listener = createServer((request, response) => void serve(request, response));
  listener.listen(Number(process.env.PORT ?? 0), '127.0.0.1', () => {
    console.log(`listening on http://127.0.0.1:${(listener.address() as AddressInfo).port}/mcp`);
  });
} else if (era === 'legacy') await make().connect(new StdioServerTransport());
else serveStdio(make, { legacy: 'reject' });
