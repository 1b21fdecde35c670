import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { isInside } from '../../../base/folders.ts';
import { isIgnored } from '../../../base/ignore-files.ts';
import { isSecretFile } from '../../../base/secret-files.ts';
import { TimeSlices } from '../../../base/time-slices.ts';
import { builtIn } from '../built-in.ts';
import { encodingNamed } from '../files/decode.ts';
import { locateOrSuggest, noteOnFileName } from '../files/near-misses.ts';
import type { OpenReader, Reader } from '../files/reader.ts';
import { startThread } from '../files/thread-client.ts';
import { below, isIgnoredBelow, type WalkOptions } from '../files/walk.ts';
import { locate, type WorkspacePath, type Workspace } from '../files/workspace.ts';
import type { RunContext, Tool } from '../tool.ts';
import { globMatcher } from './globs.ts';
import { MAX_MATCHES, spread, type Match } from './matches.ts';
import { keywordOf, queryOf, type Query } from './query.ts';
import { candidatesIn, RipgrepFailed, type Searched } from './ripgrep.ts';
import { Skipped } from './skipped.ts';
import { treeOf, type Tree } from './tree.ts';

const BATCH = 64;
const NO_MATCHES = 'No matches.';
/** With no more matches than this, there is room to show more than was asked for. */
const FEW_MATCHES = 20;

interface Findings {
  matches: Match[];
  notes: string[];
}

const parameters = z.object({
  query: z.string().min(1).describe('The text to find. Case is ignored.'),
  path: z.string().default('.').describe('A directory or file, relative to the workspace.'),
  regex: z.boolean().default(false).describe('Read the query as a JavaScript regular expression.'),
  include: z.string().optional().describe('Search only files that match this glob, such as *.ts.'),
  ignored: z.boolean().optional().describe('Search ignored files too.'),
  encoding: z.string().optional().describe('For files that did not decode.'),
});
type Arguments = z.output<typeof parameters>;

export function searchFiles(workspace: Workspace, openReader: OpenReader): Tool {
  const description =
    'Find text in the files of the workspace. Gives path:line: text for each match.';
  return builtIn('search_files', description, parameters, async (args, context) => {
    const places = await locateOrSuggest(workspace, args.path, context);
    const reader = await openReader(context.signal);
    const search = (query: string): Promise<Findings> => {
      const run = (ripgrep?: string): Promise<Findings> =>
        new Search(workspace, reader, ripgrep, { ...args, query }, context).run(places);
      const slowly = async (why: string): Promise<Findings> => {
        const { matches, notes } = await run();
        return { matches, notes: [...notes, `[The search was slower, because ripgrep ${why}.]`] };
      };
      const ripgrep = workspace.ripgrep();
      if (!ripgrep) return slowly('was not found');
      return run(ripgrep).catch((error: unknown) => {
        if (error instanceof RipgrepFailed) return slowly('failed');
        throw error;
      });
    };
    const { matches, notes } = await search(args.query);
    if (matches.length > 0) return [...linesOf(matches), ...notes].join('\n');

    const advice = await noteOnFileName(workspace, args.query, context);
    // A small model searches for its whole question, and takes "no matches" for the answer.
    const keyword = args.regex || advice.length > 0 ? undefined : keywordOf(args.query);
    const near = keyword ? (await search(keyword)).matches : [];
    if (near.length > 0 && near.length <= FEW_MATCHES) {
      const opening = `No matches for the whole query. These lines have its word "${keyword}":`;
      return [opening, ...linesOf(near), ...notes].join('\n');
    }
    return [NO_MATCHES, ...advice, ...notes].join('\n');
  });
}

/** A heading alone says little, and a small model does not go on to read each file that has it. */
function linesOf(matches: readonly Match[]): string[] {
  return matches.flatMap(({ line, section }) =>
    matches.length > FEW_MATCHES ? line : [line, ...section.map((text) => `  ${text}`)],
  );
}

interface Start {
  place: WorkspacePath;
  /** The way to `place` through links from `top`, which the call named. A glob is matched against that. */
  shown: WorkspacePath;
  top: WorkspacePath;
}

/**
 * ripgrep reads files before their secrets are redacted, and also those that rules deny. So nothing
 * in the result depends on whether ripgrep named a file, or else searches could spell out a secret.
 */
class Search {
  private readonly found = new Map<string, Match[]>();
  private readonly skipped = new Skipped();
  /** This grows while the search runs, by each link that leads somewhere new. */
  private readonly starts: Start[] = [];
  private readonly query: Query;
  private readonly encoding: string | undefined;
  private readonly allows: ReturnType<RunContext['pathFilter']>;

  constructor(
    private readonly workspace: Workspace,
    private readonly reader: Reader,
    private readonly ripgrep: string | undefined,
    private readonly args: Arguments,
    private readonly context: RunContext,
  ) {
    this.query = queryOf(args.query, args.regex);
    this.encoding = encodingNamed(args.encoding);
    // A search returns a file's lines, so the rules for `read_file` apply to it too.
    this.allows = context.pathFilter('read_file');
  }

  async run(places: WorkspacePath[]): Promise<Findings> {
    // The thread loads while ripgrep runs.
    startThread(this.workspace.readerScript);
    this.starts.push(...places.map((place) => ({ place, shown: place, top: place })));
    for (const start of this.starts) if (this.found.size <= MAX_MATCHES) await this.searchIn(start);
    const depthOf = (file: string): number => file.split('/').length;
    const files = [...this.found]
      .sort(([a], [b]) => depthOf(a) - depthOf(b) || (a < b ? -1 : 1))
      .map(([file, matches]) =>
        matches.map((match) => ({ ...match, line: `${file}:${match.line}` })),
      );
    const shown = spread(files);
    const where = files.length > MAX_MATCHES ? `more than ${MAX_MATCHES}` : files.length;
    const isCut = files.flat().length > shown.length;
    const notes = [
      ...(isCut
        ? [
            `[Only the first ${MAX_MATCHES} matches, spread over the files. Files that match: ${where}. Narrow the search.]`,
          ]
        : []),
      ...(files.length > MAX_MATCHES ? [] : this.skipped.notes(shown.length > 0)),
      ...(this.allows ? ["[The user's rules keep some files out of this.]"] : []),
    ];
    return { matches: shown, notes };
  }

  private async searchIn(start: Start): Promise<void> {
    const { place, shown, top } = start;
    const { include } = this.args;
    const matchesGlob = include && globMatcher(include, top.displayPath);
    const isIncluded = (displayPath: string): boolean =>
      !matchesGlob ||
      matchesGlob(
        path.posix.join(shown.displayPath, path.posix.relative(place.displayPath, displayPath)),
      );
    const admits = ({ root, real, displayPath }: WorkspacePath, isWanted = isIncluded): boolean =>
      isWanted(displayPath) &&
      !isSecretFile(path.relative(root, real)) &&
      (this.allows?.(displayPath) ?? true);
    const options = { signal: this.context.signal, withIgnored: this.args.ignored };
    const isFolder = (await fs.stat(place.real)).isDirectory();
    const listing = isFolder ? treeOf(place, options) : undefined;
    const slices = new TimeSlices();
    const batch: WorkspacePath[] = [];
    for await (const file of listing ? this.filesIn(place, listing, options) : [place]) {
      if (slices.over) await slices.pause();
      if (admits(file) && batch.push(file) === BATCH) await this.searchBatch(batch.splice(0));
      if (this.found.size > MAX_MATCHES) return;
    }
    await this.searchBatch(batch);
    const { links = [], ignored = [] } = (await listing) ?? {};
    for (const link of links.map((relative) => below(place, relative)))
      if (admits(link, () => true)) await this.follow(link, start);
    // Ignored paths are named only where nothing was found.
    for (const relative of this.found.size === 0 ? ignored : []) {
      if (slices.over) await slices.pause();
      const file = below(place, relative);
      if (admits(file, () => true)) this.skipped.add('ignored', file.displayPath);
    }
  }

  /** Matches behind a link are named by their real path, which is the one that rules apply to. */
  private async follow(link: WorkspacePath, { place, shown, top }: Start): Promise<void> {
    const [target] = await locate(this.workspace, link.real).catch(() => []);
    if (!target) return this.skipped.add('link', link.displayPath);
    if (target.displayPath.split('/').includes('.git')) return;
    for (const { place: other } of this.starts)
      if (isInside(other.real, target.real))
        if (this.args.ignored || !(await isIgnoredBelow(other, target))) return;
    const through = below(shown, path.relative(place.real, link.real));
    this.starts.push({ place: target, shown: through, top });
  }

  /**
   * Yields ripgrep's candidates, and then each file that it has not searched, unless that is ignored.
   * Reading a large or unreadable one all the same finds documents, and names the cause.
   */
  private async *filesIn(
    place: WorkspacePath,
    listing: Promise<Tree>,
    options: WalkOptions,
  ): AsyncGenerator<WorkspacePath> {
    const { ripgrep, query } = this;
    const searched: Searched = new Map();
    const batches = ripgrep ? candidatesIn(ripgrep, place, query.required, searched, options) : [];
    for await (const names of batches)
      for (const file of names.map((name) => below(place, name)))
        if (options.withIgnored || !isDecomposed(file.real) || !(await isIgnoredBelow(place, file)))
          yield file;

    const { folders, ignored, unreadable } = await listing;
    const slices = new TimeSlices();
    for (const { folder, scopes, files } of folders) {
      options.signal.throwIfAborted();
      const done = searched.get(folder);
      const isInDoubt = isDecomposed(place.displayPath + folder);
      for (const name of files) {
        if (done?.has(name) && !isInDoubt && !isDecomposed(name)) continue;
        if (slices.over) await slices.pause();
        const relative = path.join(folder, name);
        if (isIgnored(scopes, path.join(place.real, relative), false)) ignored.push(relative);
        else if (!done?.has(name)) yield below(place, relative);
      }
      if (slices.over) await slices.pause();
    }
    yield* unreadable.map((folder) => below(place, folder));
  }

  private async searchBatch(files: WorkspacePath[]): Promise<void> {
    const results = await this.reader.search(files, this.query, this.encoding);
    for (const { displayPath, matches, unread } of results) {
      if (matches.length > 0) this.found.set(displayPath, matches);
      if (unread) this.skipped.add(unread, displayPath);
    }
  }
}

/** ripgrep compares names byte for byte, and so misses an ignore rule for a name that macOS decomposed. */
function isDecomposed(name: string): boolean {
  return name !== name.normalize();
}
