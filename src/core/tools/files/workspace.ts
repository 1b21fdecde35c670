import fs from 'node:fs/promises';
import path from 'node:path';
import { isInside, type Folder } from '../../../base/folders.ts';
import { followLinks, MAX_PATH_LENGTH, realPathInAnyForm } from '../../../base/real-paths.ts';
import { joinWithOr, phrase, type Words } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';
import { HELD_ELSEWHERE } from '../../../base/windows/held-files.ts';
import { withoutPrefix } from '../../../base/windows/names.ts';
import { isHeldElsewhere } from '../../../base/windows/rename.ts';
import type { LanguageFeatures } from '../language/features.ts';

/** What the file tools need from the editor. */
export interface Workspace {
  folders(): Folder[];
  trusted(): boolean;
  /** Decodes the bytes as the editor would decode that file. Rejects if the file is binary. */
  decode(bytes: Uint8Array, file: string): PromiseLike<string>;
  /**
   * The editor's name for the encoding of all of a folder's files. It is undefined if the editor
   * guesses, or has settings for single languages.
   */
  encodingOf(folder: string): string | undefined;
  /** The path of the editor's own ripgrep, if it is where editors keep it. */
  ripgrep(): string | undefined;
  /** The script of the thread that reads documents and searches files. */
  readerScript: URL;
  /** Encodes the text as the editor would save that file, or in the encoding that it calls so. */
  encode(text: string, file: string, encoding?: string): PromiseLike<Uint8Array>;
  /** The real paths of the files that have unsaved changes in an editor. */
  unsaved(): string[];
  /** Loads the editor's language features. A front end that has none leaves this out. */
  languageFeatures?: () => Promise<LanguageFeatures>;
}

export class PathNotFoundError extends WordedError {}

/** Says what is wrong with a file. `clause` is the end of a sentence that begins with its name. */
export class FileError extends WordedError {
  constructor(file: string, clause: Words) {
    super(phrase('"{file}" {clause}.', { file, clause }));
  }
}

/** Throws an error of a file call again, in plain words if another program holds the file. */
export function explainHeld({ displayPath }: WorkspacePath, error: unknown): never {
  throw isHeldElsewhere(error) ? new FileError(displayPath, HELD_ELSEWHERE) : error;
}

/** A path that is known to be inside a workspace folder. */
export interface WorkspacePath {
  /** The real path of the workspace folder that holds this path. */
  root: string;
  real: string;
  /** The path as the model should write it. */
  displayPath: string;
}

/**
 * Finds where a path really leads, and refuses it unless that is inside a workspace folder.
 * With several folders, a path begins with a folder's name, and `.` means all of them.
 */
export async function locate(
  workspace: Workspace,
  input: string,
  { mayBeNew = false } = {},
): Promise<WorkspacePath[]> {
  const folders = workspace
    .folders()
    .map((folder) => ({ ...folder, root: followLinks(folder.path, realPathInAnyForm) }));
  if (folders.length === 0)
    throw new WordedError(phrase('No folder is open, so there are no files to read.'));
  const several = folders.length > 1;
  const placeIn = ({ name, root }: (typeof folders)[number], real: string): WorkspacePath => {
    const segments = [several ? name : '', ...path.relative(root, real).split(path.sep)];
    return { root, real, displayPath: segments.filter(Boolean).join('/') || '.' };
  };

  const relative = path.normalize(process.platform === 'win32' ? withoutPrefix(input) : input);
  if (relative.length > MAX_PATH_LENGTH)
    throw new WordedError(
      phrase('The path is longer than {limit} characters.', { limit: MAX_PATH_LENGTH }),
    );
  if (path.relative('.', relative) === '' && !path.isAbsolute(relative)) {
    return folders.map((folder) => placeIn(folder, folder.root));
  }

  // A file's stream has the file's contents, or hidden ones, under a name that no rule knows.
  if (process.platform === 'win32' && relative.includes(':', path.parse(relative).root.length))
    throw new WordedError(
      phrase('"{input}" has a colon, which on Windows names a data stream and not a file.', {
        input,
      }),
    );

  const [first, ...rest] = relative.split(path.sep);
  const named = several
    ? folders.find(({ name }) => name.normalize() === first?.normalize())
    : undefined;
  const candidates = named
    ? [path.join(named.path, ...rest)]
    : folders.map((folder) => path.resolve(folder.path, relative));

  const found = new Map<string, WorkspacePath>();
  const missing = new Map<string, WorkspacePath>();
  for (const candidate of candidates) {
    // An outside path is refused without touching the disk, because on Windows merely resolving
    // `\\host\share` would contact that host.
    if (
      !folders.some((folder) =>
        [folder.path, folder.root].some((top) => isInside(top.normalize(), candidate.normalize())),
      )
    )
      continue;
    // A missing path is followed too, so that a refusal never reveals what exists outside.
    const real = followLinks(candidate, realPathInAnyForm);
    const exists = await fs.stat(real).catch(() => undefined);
    const folder = folders.find(({ root }) => isInside(root, real));
    if (folder) (exists ? found : missing).set(real, placeIn(folder, real));
  }

  if (found.size + missing.size === 0)
    throw new WordedError(
      phrase(
        '"{input}" is outside the workspace. Only the opened folders can be used, and the path "." is all of them.',
        { input },
      ),
    );
  const places = [...(mayBeNew && found.size === 0 ? missing : found).values()];
  if (places.length === 0)
    throw new PathNotFoundError(
      phrase(
        '"{input}" does not exist. The path "." is the whole workspace, and list_files shows it.',
        { input },
      ),
    );
  if (places.length > 1) {
    const choices = joinWithOr(places.map(({ displayPath }) => `"${displayPath}"`));
    throw new WordedError(phrase('"{input}" could be {choices}. Say which.', { input, choices }));
  }
  return places;
}
