import { Anthropic } from '@anthropic-ai/sdk';
import { mcpTools } from '@anthropic-ai/sdk/helpers/beta/mcp';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

const [baseURL, server] = process.argv.slice(2);
const mcp = new Client({ name: 'bench', version: '1' });
await mcp.connect(
  new StdioClientTransport({ command: process.execPath, args: [server], stderr: 'ignore' }),
);
const client = new Anthropic({ baseURL, apiKey: 'dummy', openTelemetry: false });
await client.beta.messages.toolRunner({
  model: 'claude-sonnet-5-6',
  max_tokens: 1000,
  stream: true,
  thread: false,
  max_iterations: 1000,
  tools: mcpTools((await mcp.listTools()).tools, mcp),
  messages: [{ role: 'user', content: 'Go.' }],
});
console.log(process.resourceUsage().maxRSS);
await mcp.close();
