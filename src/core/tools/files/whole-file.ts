// Finds and reads a file that the user has named, outside any tool call.
import fs from 'node:fs/promises';
import { dirname } from 'node:path';
import { localize, t } from '../../../base/l10n/translate.ts';
import { Secrets } from '../../secrets/secrets.ts';
import { Reader } from './reader.ts';
import { locate, type Workspace, type WorkspacePath } from './workspace.ts';

export async function fileAt(workspace: Workspace, path: string): Promise<WorkspacePath> {
  const [place] = await locate(workspace, path);
  if (!place || !(await fs.stat(place.real)).isFile())
    throw new Error(t('"{path}" is not a file.', { path }));
  return place;
}

export async function documentAt(
  workspace: Workspace,
  file: string,
  label: string,
  encoding?: string,
): Promise<string> {
  const real = await fs.realpath(file);
  const reader = new Reader(workspace, new Secrets(), new AbortController().signal);
  const { text, why } = await reader.read({ root: dirname(real), real }, encoding);
  if (why) throw new Error(t('"{label}" {why}.', { label, why: localize(why) }));
  return text;
}
