import { createAnthropic } from '@ai-sdk/anthropic';
import { createMCPClient } from '@ai-sdk/mcp';
import { Experimental_StdioMCPTransport as Stdio } from '@ai-sdk/mcp/mcp-stdio';
import { stepCountIs, streamText } from 'ai';

const [baseURL, server] = process.argv.slice(2);
const mcp = await createMCPClient({
  transport: new Stdio({ command: process.execPath, args: [server], stderr: 'ignore' }),
});
await streamText({
  model: createAnthropic({ baseURL: `${baseURL}/v1`, apiKey: 'dummy' })('claude-sonnet-5-6'),
  maxOutputTokens: 1000,
  tools: await mcp.tools(),
  stopWhen: stepCountIs(1000),
  prompt: 'Go.',
}).consumeStream();
console.log(process.resourceUsage().maxRSS);
await mcp.close();
