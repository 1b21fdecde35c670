import { SHOWS_FILES } from '../built-in.ts';
import type { Tool } from '../tool.ts';
import { listFiles } from './list.ts';
import { NamedEncodings } from './named-encodings.ts';
import { readFile } from './read.ts';
import { Reader, type OpenReader } from './reader.ts';
import { searchFiles } from '../search/search.ts';
import type { Workspace } from './workspace.ts';
import os from 'node:os';
import type { ChatEvent } from '../../chat/events.ts';
import type { Secrets } from '../../secrets/secrets.ts';

export function fileTools(
  workspace: Workspace,
  secrets: Secrets,
  events: readonly ChatEvent[],
): Tool[] {
  const openReader: OpenReader = async (signal) =>
    new Reader(workspace, secrets, signal, await NamedEncodings.in(events, workspace));
  const bases: Tool['bases'] = () => ({ folders: workspace.folders(), home: os.homedir() });
  return [
    listFiles(workspace),
    readFile(workspace, openReader),
    { ...searchFiles(workspace, openReader), ...SHOWS_FILES },
  ].map((tool) => ({ ...tool, bases }));
}
