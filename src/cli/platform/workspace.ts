// The current folder as a workspace, with the editor's way of reading and writing text.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { markedEncoding, SNIFFED_BYTES, standardEncoding } from '../../core/tools/files/decode.ts';
import type { Workspace } from '../../core/tools/files/workspace.ts';
import { findRipgrep, PROGRAM_FOLDER } from './installation.ts';

/** `encoding` is the value of `files.encoding`. */
export function folderWorkspace(folder: string, isTrusted: boolean, encoding: string): Workspace {
  const usual = standardEncoding(encoding) ?? 'utf-8';
  return {
    folders: () => [{ name: path.basename(folder) || 'root', path: folder }],
    trusted: () => isTrusted,
    async decode(bytes) {
      const chosen = markedEncoding(bytes) ?? usual;
      if (!chosen.startsWith('utf-16') && bytes.subarray(0, SNIFFED_BYTES).includes(0))
        throw new Error('The file is binary.');
      return chosen.startsWith('utf-')
        ? new TextDecoder(chosen).decode(bytes)
        : (await iconv()).decode(Buffer.from(bytes), chosen);
    },
    async encode(text, file, named) {
      const marked = named ? undefined : markOf(file);
      const chosen = marked ?? (named ? (standardEncoding(named) ?? named) : usual);
      const addBOM =
        marked !== undefined ||
        chosen.startsWith('utf-16') ||
        (!named && encoding === 'utf8bom' && !fs.existsSync(file));
      if (chosen === 'utf-8') return Buffer.from(addBOM ? `\ufeff${text}` : text);
      return (await iconv()).encode(text, chosen, { addBOM });
    },
    encodingOf: () => encoding,
    ripgrep: findRipgrep,
    readerScript: pathToFileURL(path.join(PROGRAM_FOLDER, 'reader-thread.js')),
    unsaved: () => [],
  };
}

/** The editor uses this library too. Its tables are large, and UTF-8 needs none of them. */
async function iconv(): Promise<typeof import('iconv-lite')> {
  return (await import('iconv-lite')).default;
}

/** Returns the encoding that a file's byte order mark names, if the file exists and has one. */
function markOf(file: string): string | undefined {
  if (!fs.existsSync(file)) return undefined;
  const start = Buffer.alloc(3);
  const descriptor = fs.openSync(file, 'r');
  try {
    fs.readSync(descriptor, start);
  } finally {
    fs.closeSync(descriptor);
  }
  return markedEncoding(start);
}
