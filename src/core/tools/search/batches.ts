// Divides a tree into ripgrep's runs, so that ripgrep searches one part while the next is listed.
import path from 'node:path';
import type { Folder, Tree } from './tree.ts';

/** The first batch is small, so that ripgrep starts early and a query with many matches ends early. */
const FIRST_FILES = 1000;
const LATER_FILES = 32_000;
/** Windows takes 32,767 characters in a command line. macOS takes 1 MB, and Linux usually 2 MB. */
const MAX_ARGUMENTS_LENGTH = process.platform === 'win32' ? 30_000 : 100_000;
/** An argument also needs a space and perhaps quotes, or a null byte and a pointer. */
const ARGUMENT_OVERHEAD = 9;

export class Batch {
  /** ripgrep is given these folders, for the files that lie directly in them. */
  readonly folders: Folder[] = [];
  /** It is given these files one by one, because their folders also hold ignored ones. */
  readonly singles: string[] = [];
  /** The number of files, of both kinds. */
  size = 0;
  argumentsLength = 0;

  add(target: Folder | string): void {
    if (typeof target === 'string') this.singles.push(target);
    else this.folders.push(target);
    this.size += typeof target === 'string' ? 1 : target.names.length;
    this.argumentsLength += lengthOf(target);
  }

  files(): string[] {
    return this.folders.flatMap(filesOf).concat(this.singles);
  }
}

export async function* batchesOf(tree: Tree): AsyncGenerator<Batch> {
  const folders = tree.folders();
  const batches = divide(folders);
  try {
    for (let next = await batches.next(); !next.done;) {
      const ahead = batches.next();
      // The caller may stop before it asks for this one.
      ahead.catch(() => undefined);
      yield next.value;
      next = await ahead;
    }
  } finally {
    await folders.return(undefined);
  }
}

async function* divide(folders: AsyncIterable<Folder>): AsyncGenerator<Batch> {
  let batch = new Batch();
  let enough = FIRST_FILES;
  for await (const folder of folders) {
    if (folder.names.length === 0) continue;
    for (const target of folder.isWhole ? [folder] : filesOf(folder)) {
      if (batch.size >= enough || batch.argumentsLength + lengthOf(target) > MAX_ARGUMENTS_LENGTH) {
        yield batch;
        batch = new Batch();
        enough = LATER_FILES;
      }
      batch.add(target);
    }
  }
  if (batch.size > 0) yield batch;
}

function filesOf(folder: Folder): string[] {
  return folder.names.map((name) => folder.path + path.sep + name);
}

function lengthOf(target: Folder | string): number {
  return (typeof target === 'string' ? target : target.path).length + ARGUMENT_OVERHEAD;
}
