// client.ts <address>: Rootbound, with a user who agrees to everything and tries all that a server has.
import { once } from 'node:events';
import { connect } from 'node:net';
import { callServerTool, withSession } from '../../src/mcp/requests.ts';

// The runner starts all scenarios at once, so each waits here until the test lets it through.
const turnstile = connect(Number(process.env.TURNSTILE_PORT), '127.0.0.1');
await once(turnstile, 'data');
const { startHost } = await import('../support/host.ts');
const { cleanUp } = await import('../support/scratch.ts');

interface Context {
  client_id?: string;
  client_secret?: string;
  toolCalls?: { name: string; arguments: Record<string, unknown> }[];
}

const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}') as Context;
const oauth = {
  clientId: context.client_id,
  clientSecret: context.client_secret,
  // The suite expects this address, and nothing fetches it.
  clientMetadataUrl: 'https://conformance-test.local/client-metadata.json',
  callbackPort: 0,
};

const { servers, model } = await startHost({
  servers: { s: { url: process.argv.at(-1), oauth } },
  signIn: async ({ url }) => (await fetch(url)).ok,
  dialogs: {
    confirmSampling: () => Promise.resolve('allow'),
    openPage: () => Promise.resolve('accept'),
    fillForm: ({ fields }) =>
      Promise.resolve({
        action: 'accept',
        content: Object.fromEntries(
          fields.map(({ key, initial, type }) => [
            key,
            initial ?? (type === 'choice' ? true : 'text'),
          ]),
        ),
      }),
  },
});
model.play(...Array.from({ length: 20 }, () => ({ text: 'Yes.' })));

const EXAMPLES: Record<string, unknown> = { number: 1, integer: 1, boolean: true, string: 'text' };

try {
  const server = await servers.ready('s');
  const { tools, resources, prompts } = server.listing!;
  const { signal } = new AbortController();
  const calls =
    context.toolCalls ??
    tools.map(({ name, inputSchema: { properties = {} } }) => ({
      name,
      arguments: Object.fromEntries(
        Object.entries(properties).map(([key, property]) => [
          key,
          EXAMPLES[(property as { type: string }).type],
        ]),
      ),
    }));
  for (const { name, arguments: args } of calls)
    await callServerTool(
      server,
      tools.find((tool) => tool.name === name)!,
      args,
      { signal },
    ).catch(console.error);
  for (const { uri } of resources)
    await withSession(server, signal, (session) => session.read(uri, { signal }));
  for (const { name } of prompts)
    await withSession(server, signal, (session) => session.prompt(name, {}, { signal }));
} catch (error) {
  // Several scenarios pass by a refusal to connect.
  console.error(error);
} finally {
  await cleanUp();
  turnstile.destroy();
}
