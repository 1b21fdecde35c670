import type { Stats } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { isSecretFile } from '../../../base/secret-files.ts';
import { linesOf, MAX_TEXT_MEGABYTES } from './contents.ts';
import type { WorkspacePath, Workspace } from './workspace.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

/** Refuses what no tool reads. */
export async function checkReadable({ root, real, displayPath }: WorkspacePath): Promise<Stats> {
  const stats = await fs.stat(real);
  if (stats.isDirectory())
    throw new WordedError(
      phrase('"{displayPath}" is a directory. Use list_files.', { displayPath }),
    );
  if (isSecretFile(path.relative(root, real)))
    throw new WordedError(
      phrase('"{displayPath}" is a kind of file that holds secrets, and is not read.', {
        displayPath,
      }),
    );
  // Reading a pipe or a device might never end.
  if (!stats.isFile())
    throw new WordedError(phrase('"{displayPath}" is not a regular file.', { displayPath }));
  return stats;
}

/** Reads a text file's lines, decoded as the editor would show them. */
export async function readLines(workspace: Workspace, place: WorkspacePath): Promise<string[]> {
  const { real, displayPath } = place;
  if ((await checkReadable(place)).size > MAX_TEXT_MEGABYTES * 2 ** 20)
    throw new WordedError(
      phrase('"{displayPath}" is larger than {limit} MB.', {
        displayPath,
        limit: MAX_TEXT_MEGABYTES,
      }),
    );
  const text = await workspace.decode(await fs.readFile(real), real).then(undefined, () => {
    throw new WordedError(
      phrase('"{displayPath}" is a binary file. Only text can be read.', { displayPath }),
    );
  });
  return linesOf(text);
}
