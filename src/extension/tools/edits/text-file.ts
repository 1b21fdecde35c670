// Reads a file as text together with the way back to bytes, so that an edit changes only what it
// means to: not the encoding, the byte order mark or any other byte.
import fs from 'node:fs/promises';
import path from 'node:path';
import { realPath, statOf } from '../../../base/real-paths.ts';
import { replaceFile } from '../../../base/replace-file.ts';
import { stampOf } from '../../../sandbox/journal/version.ts';
import type { Workspace, WorkspacePath } from '../files/workspace.ts';
import { phrase } from '../../../base/l10n/translate.ts';

const MAX_MEGABYTES = 5;

export interface TextFile {
  /** Undefined when the file does not exist yet. */
  text: string | undefined;
  /** Rejects when the file's encoding cannot hold the text. */
  encode(text: string): Promise<Uint8Array>;
  /** Rejects when the file has changed since it was read. */
  write(bytes: Uint8Array): Promise<void>;
}

export async function openTextFile(workspace: Workspace, target: WorkspacePath): Promise<TextFile> {
  const { real, displayPath } = target;
  const stats = statOf(real);
  if (stats && stats.size > MAX_MEGABYTES * 2 ** 20)
    throw new Error(
      phrase('"{displayPath}" is larger than {limit} MB.', { displayPath, limit: MAX_MEGABYTES }),
    );
  const bytes = stats && (await fs.readFile(real));

  async function write(written: Uint8Array): Promise<void> {
    await fs.mkdir(path.dirname(real), { recursive: true });
    await replaceFile(real, async (temporary) => {
      await fs.writeFile(temporary, written, { flag: 'wx' });
      if (stats) await fs.chown(temporary, stats.uid, stats.gid).catch(() => undefined);
      if (stats) await fs.chmod(temporary, stats.mode);
      const now = statOf(real);
      // A running server could have put a link in place of a folder on the way to the file.
      const isInPlace = realPath(temporary) === temporary;
      if (!isInPlace || (now && stampOf(now)) !== (stats && stampOf(stats)))
        throw new Error(
          phrase('"{displayPath}" changed just now. Read it again.', { displayPath }),
        );
    });
  }

  async function encode(text: string): Promise<Uint8Array> {
    const encoded = await workspace.encode(text, real);
    const decoded = await workspace.decode(encoded, real).then(undefined, () => undefined);
    if (decoded === text) return encoded;
    throw new Error(
      phrase('The encoding of "{displayPath}" cannot hold every character of the new text.', {
        displayPath,
      }),
    );
  }
  if (!bytes) return { text: undefined, encode, write };

  const text = await workspace.decode(bytes, real).then(undefined, () => {
    throw new Error(
      phrase('"{displayPath}" is a binary file. Only text can be changed.', { displayPath }),
    );
  });
  if (bytes.equals(await workspace.encode(text, real))) return { text, encode, write };
  return { ...asciiOnly(bytes, displayPath), write };
}

/**
 * The editor cannot decode this file without loss, as with Shift_JIS under the default settings. Its
 * other bytes pass through as private characters, so that changes in ASCII are still possible.
 */
function asciiOnly(bytes: Buffer, displayPath: string): Omit<TextFile, 'write'> {
  const shift = (by: number) => (char: string) => String.fromCharCode(char.charCodeAt(0) + by);
  const refusal = new Error(
    `"${displayPath}" is not in the encoding that the editor is set to, so only ASCII text can be written to it, and not right after a character that is not ASCII. Ask the user to set files.encoding or files.autoGuessEncoding.`,
  );
  if (bytes.includes(0)) throw refusal;
  const original = bytes.toString('latin1').replace(/[\x80-\xff]/g, shift(0xe000));
  // The second byte of a character can look like ASCII: in Shift_JIS, 表 ends in a backslash. Text
  // that has none of the other bytes left replaces the whole file, and so splits nothing.
  const pairsIn = (text: string): string | undefined => text.match(/[\ue080-\ue0ff][@-~]/g)?.join();
  const splitsCharacter = (text: string): boolean =>
    /[\ue080-\ue0ff]/.test(text) && pairsIn(text) !== pairsIn(original);
  return {
    text: original,
    encode: (text) =>
      /[\x80-\ue07f\ue100-\uffff]/.test(text) || splitsCharacter(text)
        ? Promise.reject(refusal)
        : Promise.resolve(Buffer.from(text.replace(/[\ue080-\ue0ff]/g, shift(-0xe000)), 'latin1')),
  };
}
