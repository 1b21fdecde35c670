import type { Tool } from '../tool.ts';
import { listFiles } from './list.ts';
import { readFile } from './read.ts';
import { searchFiles } from './search.ts';
import type { Workspace } from './workspace.ts';

/** Read-only by design: anything that changes a file is a server's tool, and asks. */
export function fileTools(workspace: Workspace): Tool[] {
  return [listFiles(workspace), readFile(workspace), searchFiles(workspace)];
}
