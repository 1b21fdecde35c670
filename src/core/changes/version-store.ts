// The versions of files that one chat's calls and undos have replaced or written, and the manifests
// that refer to them. This is a stored format.
import { createHash, randomUUID } from 'node:crypto';
import { closeSync, constants, existsSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { TimeSlices } from '../../base/time-slices.ts';
import { Copies, MAX_PACKED_BYTES, openPack, readPacked } from '../../sandbox/journal/copies.ts';
import { encodePath } from '../../sandbox/journal/file-names.ts';
import type { FileChange, FileVersion } from '../../sandbox/journal/version.ts';
import { describeFile } from './disk.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';
import { retryWhileHeld } from '../../base/windows/held-files.ts';

/** A file has its hash as its name, unless it is a pack of small ones. */
const NAME = /^([\da-f]{64}|[\da-f-]{36}\.pack)$/;

export class NoLongerKept extends WordedError {
  constructor() {
    super(
      phrase(
        'The copies are no longer kept. They were older than rootbound.undo allows, or took too much room.',
      ),
    );
  }
}

export class VersionStore {
  private readonly present = new Set<string>();
  private readonly openPacks = new Map<string, number>();

  constructor(
    readonly folder: string,
    private readonly onWritten: (bytes: number) => void = () => undefined,
  ) {}

  pathOf(name: string): string {
    if (!NAME.test(name)) throw new NoLongerKept();
    return path.join(this.folder, name);
  }

  has({ pack, hash }: Pick<FileVersion, 'pack' | 'hash'>): boolean {
    const name = pack ?? hash;
    if (!this.present.has(name) && existsSync(this.pathOf(name))) this.present.add(name);
    return this.present.has(name);
  }

  async read(version: FileVersion): Promise<Buffer> {
    if (!this.has(version)) throw new NoLongerKept();
    const { pack, hash } = version;
    if (!pack) return fs.readFile(this.pathOf(hash));
    const fd = this.openPacks.get(pack) ?? openPack(this.folder, version);
    // A pack stays open for the rest of the time slice, in which thousands of files may be read.
    if (!this.openPacks.has(pack)) setImmediate(() => this.openPacks.delete(pack) && closeSync(fd));
    this.openPacks.set(pack, fd);
    return readPacked(fd, version);
  }

  /** The copy is flushed to the disk, because the original is about to be overwritten. */
  putFile(file: string): Promise<FileVersion> {
    return this.add(async (temporary) => {
      await fs.copyFile(encodePath(file), temporary, constants.COPYFILE_FICLONE);
      await fs.chmod(temporary, 0o600);
      await fs.utimes(temporary, new Date(), new Date());
      const handle = await fs.open(temporary, 'r+');
      await handle.sync().finally(() => handle.close());
      return describeFile(temporary, await fs.stat(temporary));
    });
  }

  /** Lends `use` a new pack, for many small files. */
  async withPack<T>(use: (copies: Copies) => Promise<T>): Promise<T> {
    await this.create();
    const copies = new Copies(this.folder);
    return use(copies).finally(() => {
      copies.close();
      this.onWritten(copies.packedBytes);
    });
  }

  /** Takes the copies that these changes refer to from a folder on the same disk. */
  async adopt(changes: readonly FileChange[], from: string): Promise<void> {
    await this.create();
    for (const name of namesIn(changes)) {
      const file = path.join(from, path.basename(name));
      if (!existsSync(file)) continue;
      // A hard link has its original's time, for which it would be pruned at once.
      await fs.utimes(file, new Date(), new Date());
      await fs.link(file, this.pathOf(name)).then(
        async () => this.onWritten((await fs.stat(file)).size),
        (error: unknown) => this.has({ hash: name }) || Promise.reject(error as Error),
      );
    }
  }

  /**
   * Stores a manifest as lines of JSON, so that none takes long to write or to read. The copies of
   * `changes` are made newer than it, and so are never pruned while it is kept.
   */
  async putManifest(lines: readonly object[], changes: readonly FileChange[]): Promise<string> {
    const stored = await this.add(async (temporary) => {
      const hash = createHash('sha256');
      await fs.writeFile(temporary, '', { mode: 0o600 });
      for (const line of lines) {
        const text = `${JSON.stringify(line)}\n`;
        hash.update(text);
        await fs.appendFile(temporary, text);
      }
      return { hash: hash.digest('hex') };
    });
    const later = new Date(Date.now() + 10);
    for (const copy of namesIn(changes))
      if (this.has({ hash: copy })) await fs.utimes(this.pathOf(copy), later, later);
    return stored.hash;
  }

  async readManifest<Line>(hash: string): Promise<Line[]> {
    if (!this.has({ hash })) throw new NoLongerKept();
    return readJsonLines(this.pathOf(hash), (line) => JSON.parse(line) as Line);
  }

  /** Gives a branch the versions of the chat that it comes from, so that either can be deleted. */
  async inherit(original: VersionStore): Promise<void> {
    const names = await fs.readdir(original.folder).catch(() => []);
    for (const name of names.filter((each) => NAME.test(each))) {
      const [from, to] = [original.pathOf(name), this.pathOf(name)];
      await this.create();
      await fs.link(from, to).catch(() => fs.copyFile(from, to));
    }
  }

  remove(): Promise<void> {
    return fs.rm(this.folder, { recursive: true, force: true });
  }

  private async create(): Promise<void> {
    await fs.mkdir(this.folder, { recursive: true, mode: 0o700 });
  }

  private async add<Added extends { hash: string }>(
    write: (temporary: string) => Promise<Added>,
  ): Promise<Added> {
    const temporary = path.join(this.folder, randomUUID());
    await this.create();
    try {
      const added = await write(temporary);
      this.onWritten((await fs.stat(temporary)).size);
      await retryWhileHeld(() => fs.rename(temporary, this.pathOf(added.hash)));
      return added;
    } catch (error) {
      await fs.rm(temporary, { force: true });
      throw error;
    }
  }
}

/** Leaves out each line for which `parse` returns undefined. */
export async function readJsonLines<Line>(
  file: string,
  parse: (line: string) => Line | undefined,
): Promise<Line[]> {
  const lines: Line[] = [];
  const slices = new TimeSlices();
  const input = (await fs.open(file)).createReadStream();
  for await (const text of createInterface({ input })) {
    const line = parse(text);
    if (line !== undefined) lines.push(line);
    if (slices.over) await slices.pause();
  }
  return lines;
}

function namesIn(changes: readonly FileChange[]): Set<string> {
  const names = new Set<string>();
  for (const { before, after } of changes)
    for (const version of [before, after])
      if (
        version?.type === 'file' &&
        (version.pack ?? (version.size ?? Infinity) > MAX_PACKED_BYTES)
      )
        names.add(version.pack ?? version.hash);
  return names;
}
