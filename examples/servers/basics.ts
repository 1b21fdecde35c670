// A stdio server with two small tools. `serveStdio` speaks whichever protocol era the client does.
import { McpServer, type CallToolResult } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const OPERATIONS = {
  add: (a: number, b: number): number => a + b,
  subtract: (a: number, b: number): number => a - b,
  multiply: (a: number, b: number): number => a * b,
  divide: (a: number, b: number): number => a / b,
};

function answer(text: string): CallToolResult {
  return { content: [{ type: 'text', text }] };
}

serveStdio(() => {
  const server = new McpServer({ name: 'basics', version: '1.0.0' });

  server.registerTool(
    'calculator',
    {
      description: 'Add, subtract, multiply or divide two numbers.',
      inputSchema: z.object({
        operation: z.enum(['add', 'subtract', 'multiply', 'divide']),
        a: z.number().describe('The first number.'),
        b: z.number().describe('The second number.'),
      }),
    },
    ({ operation, a, b }) => {
      // What a tool throws reaches the model as a failed result.
      if (operation === 'divide' && b === 0) throw new Error('Cannot divide by zero.');
      const result = OPERATIONS[operation](a, b);
      if (!Number.isFinite(result)) throw new Error('The result is too large.');
      // 0.1 + 0.2 should read 0.3.
      return answer(String(Number.isInteger(result) ? result : Number(result.toPrecision(15))));
    },
  );

  server.registerTool(
    'greeting',
    {
      description: 'Greet someone by name.',
      inputSchema: z.object({ name: z.string(), language: z.enum(['en', 'ja']).default('en') }),
    },
    ({ name, language }) =>
      answer(language === 'ja' ? `こんにちは、${name}さん！` : `Hello, ${name}!`),
  );

  return server;
});
