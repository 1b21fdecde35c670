// One tool that uses all three client features: it lists the files under the roots, asks which to
// analyse and how deeply, and samples a summary. The handler is written for 2026-07-28, where it
// returns what it needs and is called again. For a legacy client the SDK sends requests instead.
import { open, readdir } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { inputRequired, inputResponse, McpServer } from '@modelcontextprotocol/server';
import type { CallToolResult, InputRequest, Root } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const MAX_FILES = 200;
const MAX_BYTES = 12_000;

const DEPTHS = {
  brief: { title: 'Brief: one sentence', task: 'in one sentence', maxTokens: 200 },
  detailed: { title: 'Detailed: every main point', task: 'point by point', maxTokens: 1000 },
};

const choice = z.object({ file: z.string(), depth: z.enum(['brief', 'detailed']) });

function answer(text: string): CallToolResult {
  return { content: [{ type: 'text', text }] };
}

/** Real paths by the names that the user sees. Links are not followed, so none leads outside. */
async function filesUnder(roots: Root[]): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  const folders = roots.map(({ name, uri }) => ({ shown: name ?? uri, real: fileURLToPath(uri) }));
  for (const folder of folders) {
    for (const entry of await readdir(folder.real, { withFileTypes: true })) {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
      const [shown, real] = [`${folder.shown}/${entry.name}`, path.join(folder.real, entry.name)];
      if (entry.isDirectory()) folders.push({ shown, real });
      if (entry.isFile() && files.set(shown, real).size === MAX_FILES) return files;
    }
  }
  return files;
}

function whichFile(names: string[]): InputRequest {
  const depths = Object.entries(DEPTHS).map(([depth, { title }]) => ({ const: depth, title }));
  return inputRequired.elicit({
    message: 'Which file should I analyse?',
    requestedSchema: {
      type: 'object',
      properties: {
        file: { type: 'string', title: 'File', enum: names },
        depth: { type: 'string', title: 'Depth', oneOf: depths, default: 'brief' },
      },
      required: ['file', 'depth'],
    },
  });
}

async function summaryOf(
  file: string,
  { task, maxTokens }: typeof DEPTHS.brief,
): Promise<InputRequest> {
  const handle = await open(file);
  const { buffer, bytesRead } = await handle
    .read(Buffer.alloc(MAX_BYTES))
    .finally(() => handle.close());
  const text = buffer.toString('utf8', 0, bytesRead).trim() || '(The file is empty.)';
  return inputRequired.createMessage({
    systemPrompt: `Summarise the file ${task}, in its own language.`,
    messages: [{ role: 'user', content: { type: 'text', text } }],
    modelPreferences: { speedPriority: 0.8 },
    maxTokens,
  });
}

serveStdio(() => {
  const server = new McpServer({ name: 'analysis', version: '1.0.0' });

  server.registerTool(
    'analyse_file',
    { description: 'Let the user pick a file in the workspace, and summarise it.' },
    async ({ mcpReq: { inputResponses } }) => {
      const summary = inputResponse(inputResponses, 'summary');
      if (summary.kind === 'sampling') {
        const blocks = [summary.result.content].flat();
        return answer(blocks.map((block) => (block.type === 'text' ? block.text : '')).join(''));
      }

      const roots = inputResponse(inputResponses, 'roots');
      if (roots.kind !== 'roots')
        return inputRequired({ inputRequests: { roots: inputRequired.listRoots() } });
      const files = await filesUnder(roots.roots);
      if (files.size === 0) return answer('There are no files under the roots.');

      // The roots are asked for again with the form, so that the server keeps nothing between rounds.
      const form = inputResponse(inputResponses, 'form');
      if (form.kind !== 'elicit') {
        return inputRequired({
          inputRequests: { form: whichFile([...files.keys()]), roots: inputRequired.listRoots() },
        });
      }
      if (form.action !== 'accept') return answer('The user chose no file.');

      const { file, depth } = choice.parse(form.content);
      const real = files.get(file);
      if (!real) throw new Error(`${file} is not under the roots.`);
      return inputRequired({ inputRequests: { summary: await summaryOf(real, DEPTHS[depth]) } });
    },
  );
  return server;
});
