// Reads instruction files and their imports, and keeps each text once.
import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { causeIn, WordedError } from '../../../../base/errors/errors.ts';
import { expandHome } from '../../../../base/folders.ts';
import { phrase, type Words } from '../../../../base/l10n/phrase.ts';
import { followLinks, realPath, realPathInAnyForm, statOf } from '../../../../base/real-paths.ts';
import type { Redact } from '../../../../base/redact.ts';
import { linesOf } from '../../../tools/files/contents.ts';
import { markedEncoding } from '../../../tools/files/decode.ts';
import type { Workspace } from '../../../tools/files/workspace.ts';
import type { FrontMatter } from '../../../tools/front-matter.ts';
import type { Bounds, Reference } from './bounds.ts';
import type { Location } from './locations.ts';
import { coversEverything, globsIn } from './patterns.ts';

/** Claude Code follows as many. */
const MAX_IMPORT_HOPS = 4;
const MAX_IMPORTS = 100;
const MAX_FOLDER_ENTRIES = 500;
const MAX_MEGABYTES = 1;

export interface InstructionFile {
  name: string;
  /** The real path. */
  path: string;
  text: string;
  /** This identifies the whole text, also after it has been cut. */
  digest: string;
  /** Imports, and the files of a folder of rules, are the first to be left out of a small window. */
  isMinor: boolean;
  /** Whether an import or a link in the project has chosen it, so that it could be any file. */
  isImported: boolean;
}

interface Source extends Reference {
  real: string;
  text: string;
  hasImports: boolean;
  isMinor: boolean;
}

/** A file that applies only to the paths that match its globs, which are relative to `folder`. */
export interface ScopedSource extends Source {
  globs: string[];
  folder: string;
}

export class Collector {
  readonly files: InstructionFile[] = [];
  readonly scoped: ScopedSource[] = [];
  readonly problems: Words[] = [];
  /** The names of the files that VS Code too applies only when the user attaches them. */
  readonly unscoped: string[] = [];
  private readonly visited: Set<string>;
  private imports = 0;

  /** `given` are the files that the model has already. */
  constructor(
    private readonly workspace: Workspace,
    private readonly bounds: Bounds,
    private readonly redact: Redact,
    private readonly given: readonly InstructionFile[] = [],
  ) {
    this.visited = new Set(given.map((file) => file.path));
  }

  async addFolder(folder: string, locations: readonly Location[], isUsers = false): Promise<void> {
    const siblings: string[] = [];
    for (const location of locations) {
      const { field, override, hasImports = false } = location;
      const isOverridden = override && statOf(path.join(folder, override))?.size;
      const top = path.join(folder, isOverridden ? override : location.path);
      if (!statOf(top)) continue;
      for (const file of await this.filesAt({ file: top, isUsers }, location))
        await this.attempt(file, async () => {
          const read = await this.read({ file, isUsers });
          if (!read) return;
          const { fields = {}, body = read.text } =
            (field && (await frontMatterOf(read.text))) ?? {};
          const source = { ...read, text: body, hasImports, isMinor: file !== top };
          const globs = field && globsIn(fields, field);
          if (globs && !coversEverything(globs)) this.scoped.push({ ...source, globs, folder });
          else if (!globs && field === 'applyTo') this.unscoped.push(this.bounds.nameOf(file));
          else await this.add(source, source.isMinor ? [] : siblings);
        });
    }
  }

  /** Adds a file and then its imports. What it repeats of its `siblings` is left out. */
  async add(source: Source, siblings: string[] = [], hops = 0): Promise<void> {
    const { real, isMinor } = source;
    if (this.visited.has(real)) return;
    this.visited.add(real);
    const mayImport = source.hasImports && source.text.includes('@');
    const markdown = mayImport || siblings.length > 0 ? await import('./markdown.ts') : undefined;
    const imports = (mayImport && markdown?.importsIn(source.text)) || [];
    const text = markdown?.withoutRepeats(source.text, siblings) ?? source.text;
    siblings.push(source.text);

    const digest = createHash('sha256').update(text).digest('base64url');
    const isRepeat = [...this.given, ...this.files].some((file) => file.digest === digest);
    const onlyImports = imports.length > 0 && text.split(/\s+/).every((word) => word[0] === '@');
    const isImported = source.importer !== undefined || (!source.isUsers && real !== source.file);
    const name = this.bounds.nameOf(source.file);
    if (text && !isRepeat && !onlyImports)
      this.files.push({ name, path: real, text, digest, isMinor, isImported });
    for (const readings of imports) await this.addImport(source, readings, hops + 1);
  }

  /** Runs the work for one file, and notes its failure as a problem. */
  async attempt<T>(file: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      const name = this.bounds.nameOf(file);
      this.problems.push(
        phrase('{file} is not used: {cause}', { file: name, cause: causeIn(error) }),
      );
      return undefined;
    }
  }

  private async addImport(from: Source, readings: string[], hops: number): Promise<void> {
    // On Windows, merely looking for `\\host\share` would contact that host.
    const paths = readings
      .filter((written) => !/^[\\/]{2}/.test(written))
      .map((written) =>
        path.resolve(path.dirname(from.real), expandHome(written, this.bounds.home)),
      );
    const found = paths.find((each) => statOf(realPathOf(each))?.isDirectory() === false);
    // Most words after an `@` are people and packages, so only a missing Markdown file is reported.
    const file = found ?? paths.find((each) => /\.md$/i.test(each));
    if (!file || this.visited.has(realPathOf(file)) || this.imports > MAX_IMPORTS) return;
    await this.attempt(file, async () => {
      if (++this.imports > MAX_IMPORTS)
        throw new WordedError(
          phrase('Only the first {limit} imports are read.', { limit: MAX_IMPORTS }),
        );
      if (hops > MAX_IMPORT_HOPS)
        throw new WordedError(
          phrase('Imports are followed only {limit} deep.', { limit: MAX_IMPORT_HOPS }),
        );
      if (!found)
        throw new WordedError(
          phrase('{file} imports it, but it does not exist.', {
            file: this.bounds.nameOf(from.file),
          }),
        );
      const read = await this.read({ file, isUsers: from.isUsers, importer: from.real });
      // In source code, an `@` begins a decorator.
      const hasImports = /^(\.md|\.txt|)$/i.test(path.extname(file));
      if (read) await this.add({ ...read, hasImports, isMinor: true }, [], hops);
    });
  }

  /** Returns the location's file, or the files in its folder at any depth. */
  private async filesAt(top: Reference, { files, except = [] }: Location): Promise<string[]> {
    if (!files || !isFolder(top.file)) return [top.file];
    const found: string[] = [];
    const listed = new Set<string>();
    const pending = [top.file];
    // The loop also visits the entries that it appends.
    for (const [count, file] of pending.entries()) {
      if (count > MAX_FOLDER_ENTRIES) {
        this.problems.push(
          phrase('Only the first {limit} entries of {folder} are read.', {
            limit: MAX_FOLDER_ENTRIES,
            folder: this.bounds.nameOf(top.file),
          }),
        );
        break;
      }
      const real = realPathOf(file);
      if (!isFolder(file)) found.push(...(files.test(file) ? [file] : []));
      else if (!listed.has(real) && !except.includes(path.relative(top.file, file))) {
        listed.add(real);
        const names = await this.attempt(file, () => fs.readdir(real));
        for (const name of names?.sort() ?? []) pending.push(path.join(file, name));
      }
    }
    return found;
  }

  /** Returns undefined for a file that has been added already, under any name. */
  private async read(
    reference: Reference,
  ): Promise<Omit<Source, 'hasImports' | 'isMinor'> | undefined> {
    const real = realPathOf(reference.file);
    if (this.visited.has(real)) return undefined;
    const refusal = this.bounds.refusalOf(reference, real);
    if (refusal) throw new WordedError(refusal);
    const stats = statOf(real);
    // Reading a pipe or a device might never end.
    if (!stats?.isFile()) throw new WordedError(phrase('It is not a file, or is a broken link.'));
    if (stats.size > MAX_MEGABYTES * 2 ** 20)
      throw new WordedError(phrase('It is larger than {limit} MB.', { limit: MAX_MEGABYTES }));

    const bytes = await fs.readFile(real);
    const marked = markedEncoding(bytes);
    const decoded = marked
      ? new TextDecoder(marked).decode(bytes)
      : await this.workspace.decode(bytes, real).then(undefined, () => {
          throw new WordedError(phrase('It is not text. Save it as UTF-8.'));
        });
    if (decoded.includes('\ufffd'))
      this.problems.push(
        phrase('{file} has characters that do not decode. Save it as UTF-8.', {
          file: this.bounds.nameOf(reference.file),
        }),
      );
    const lines = linesOf(decoded).map((line) => line.trimEnd());
    return { ...reference, real, text: this.redact(lines.join('\n')).trim() };
  }
}

/** The YAML parser is loaded only for a file that needs it. */
async function frontMatterOf(text: string): Promise<FrontMatter | undefined> {
  if (!text.startsWith('---')) return undefined;
  return (await import('../../../tools/front-matter.ts')).parseFrontMatter(text);
}

function realPathOf(file: string): string {
  return realPath(file) ?? followLinks(file, realPathInAnyForm);
}

function isFolder(file: string): boolean {
  return statOf(realPathOf(file))?.isDirectory() ?? false;
}
