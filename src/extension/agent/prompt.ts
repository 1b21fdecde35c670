import type { Connection } from '../../mcp/connection.ts';
import type { Folder } from '../../mcp/roots.ts';

const MAX_SERVER_INSTRUCTIONS = 2000;

const BASE = `You are Rootbound, an assistant in the user's code editor.
When a tool can answer, call it: do not guess, and do not ask whether you may.
Answer in the language that the user writes in.`;

/** Advice only: nothing that must hold is left to the prompt. It has no clock, so it caches. */
export function systemPrompt(
  folders: readonly Folder[],
  servers: readonly Connection[],
  instructions: readonly string[],
): string {
  return [BASE, describeFolders(folders), ...servers.flatMap(instructionsOf), ...instructions].join(
    '\n\n',
  );
}

function describeFolders(folders: readonly Folder[]): string {
  const [first, ...others] = folders;
  if (!first) return 'No folder is open.';
  if (others.length === 0) return `The workspace is ${first.path}. File paths are relative to it.`;
  const list = folders.map(({ name, path }) => `- ${name}: ${path}`);
  return [
    "The workspace has these folders. A file's path begins with its folder's name.",
    ...list,
  ].join('\n');
}

function instructionsOf({ config, listing }: Connection): string[] {
  const text = listing?.instructions?.trim().slice(0, MAX_SERVER_INSTRUCTIONS);
  if (!text) return [];
  const quoted = text.replace(/^/gm, '> ');
  return [`The server ${JSON.stringify(config.name)} says this about its own tools:\n${quoted}`];
}
