import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { isInside } from '../../../base/folders.ts';
import { isSecretFile } from '../../../base/secret-files.ts';
import { TimeSlices } from '../../../base/time-slices.ts';
import { builtIn } from '../built-in.ts';
import { encodingNamed } from '../files/decode.ts';
import { locateOrSuggest, noteOnFileName } from '../files/near-misses.ts';
import type { OpenReader, Reader } from '../files/reader.ts';
import { startThread } from '../files/thread-client.ts';
import { below, isIgnoredBelow } from '../files/walk.ts';
import { locate, type WorkspacePath, type Workspace } from '../files/workspace.ts';
import type { RunContext, Tool } from '../tool.ts';
import { batchesOf, type Batch } from './batches.ts';
import { globMatcher } from './globs.ts';
import { MAX_MATCHES, spread, type Match } from './matches.ts';
import { keywordOf, queryOf, type Query } from './query.ts';
import { NULL_BYTE, Ripgrep } from './ripgrep.ts';
import { Skipped } from './skipped.ts';
import { Tree } from './tree.ts';

const FILES_PER_JOB = 64;
/** Reading this many files takes about as long as a run of ripgrep. */
const MANY_CANDIDATES = 1000;
const NO_MATCHES = 'No matches.';
/** With no more matches than this, there is room to show more than was asked for. */
const FEW_MATCHES = 20;

interface Findings {
  matches: Match[];
  /** The matches of the keyword, if the query has none and they are few. */
  near: Match[];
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
    // A small model searches for its whole question, and takes "no matches" for the answer.
    const keyword = args.regex ? undefined : keywordOf(args.query);
    const search = new Search(workspace, reader, args, keyword, context);
    const { matches, near, notes } = await search.run(places);
    if (matches.length > 0) return [...linesOf(matches), ...notes].join('\n');

    const advice = await noteOnFileName(workspace, args.query, context);
    if (keyword && near.length > 0 && advice.length === 0) {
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

/** Returns each file's matches under its name, with the files near the top of the tree first. */
function byFile(found: Map<string, Match[]>): Match[][] {
  const depthOf = (file: string): number => file.split('/').length;
  return [...found]
    .sort(([a], [b]) => depthOf(a) - depthOf(b) || (a < b ? -1 : 1))
    .map(([file, matches]) =>
      matches.map((match) => ({ ...match, line: `${file}:${match.line}` })),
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
  private readonly near = new Map<string, Match[]>();
  private readonly skipped = new Skipped();
  /** This grows while the search runs, by each link that leads somewhere new. */
  private readonly starts: Start[] = [];
  private readonly ripgrep: Ripgrep;
  private readonly query: Query;
  /** This is dropped once its matches are sure not to be shown. */
  private keyword: Query | undefined;
  private readonly encoding: string | undefined;
  private readonly allows: ReturnType<RunContext['pathFilter']>;

  constructor(
    private readonly workspace: Workspace,
    private readonly reader: Reader,
    private readonly args: Arguments,
    keyword: string | undefined,
    private readonly context: RunContext,
  ) {
    this.ripgrep = new Ripgrep(workspace.ripgrep(), context.signal);
    this.query = queryOf(args.query, args.regex);
    this.keyword = keyword ? queryOf(keyword, false) : undefined;
    this.encoding = encodingNamed(args.encoding);
    // A search returns a file's lines, so the rules for `read_file` apply to it too.
    this.allows = context.pathFilter('read_file');
  }

  async run(places: WorkspacePath[]): Promise<Findings> {
    // The thread loads while ripgrep runs.
    startThread(this.workspace.readerScript);
    this.starts.push(...places.map((place) => ({ place, shown: place, top: place })));
    for (const start of this.starts) if (!this.isFull()) await this.searchIn(start);
    const files = byFile(this.found);
    const shown = spread(files);
    const where = files.length > MAX_MATCHES ? `more than ${MAX_MATCHES}` : files.length;
    const isCut = files.flat().length > shown.length;
    const { trouble } = this.ripgrep;
    const notes = [
      ...(isCut
        ? [
            `[Only the first ${MAX_MATCHES} matches, spread over the files. Files that match: ${where}. Narrow the search.]`,
          ]
        : []),
      ...(files.length > MAX_MATCHES ? [] : this.skipped.notes(shown.length > 0)),
      ...(this.allows ? ["[The user's rules keep some files out of this.]"] : []),
      ...(trouble ? [`[The search was slower, because ripgrep ${trouble}.]`] : []),
    ];
    return { matches: shown, near: this.keyword ? byFile(this.near).flat() : [], notes };
  }

  private isFull(): boolean {
    return this.found.size > MAX_MATCHES;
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
    if (!(await fs.stat(place.real)).isDirectory())
      return this.read([place].filter((file) => admits(file)));

    const tree = new Tree(place, this.context.signal, this.args.ignored);
    for await (const batch of batchesOf(tree)) {
      await this.searchBatch(place, batch, admits);
      if (this.isFull()) return;
    }
    for (const link of tree.links.map((relative) => below(place, relative)))
      if (admits(link, () => true)) await this.follow(link, start);
    for (const folder of tree.unreadable.map((relative) => below(place, relative)))
      if (admits(folder)) this.skipped.add('unreadable', folder.displayPath);
    // Ignored paths are named only where nothing was found.
    const slices = new TimeSlices();
    for (const relative of this.found.size === 0 ? tree.ignored : []) {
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

  private async searchBatch(
    place: WorkspacePath,
    batch: Batch,
    admits: (file: WorkspacePath) => boolean,
  ): Promise<void> {
    const { keyword } = this;
    const patterns = this.queries().map(({ required }) => required || '.');
    // Binary files are named only where nothing was found, but UTF-16 has null bytes too.
    if (this.found.size === 0 || this.reader.triesUtf16(place.root, this.encoding))
      patterns.push(NULL_BYTE);
    const names = await this.ripgrep.candidatesIn(place.real, batch, patterns);
    const slices = new TimeSlices();
    for (let at = 0; at < names.length && !this.isFull(); at += FILES_PER_JOB) {
      // The rest may well be files that have only the keyword, which has been dropped since.
      if (keyword !== this.keyword && names.length - at > MANY_CANDIDATES)
        return this.searchBatch(place, batch, admits);
      if (slices.over) await slices.pause();
      const files = names.slice(at, at + FILES_PER_JOB).map((name) => below(place, name));
      await this.read(files.filter((file) => admits(file)));
    }
  }

  private queries(): Query[] {
    return this.keyword ? [this.query, this.keyword] : [this.query];
  }

  private async read(files: WorkspacePath[]): Promise<void> {
    for (const result of await this.reader.search(files, this.queries(), this.encoding)) {
      const [matches = [], near = []] = result.matches;
      if (matches.length > 0) this.found.set(result.displayPath, matches);
      if (near.length > 0) this.near.set(result.displayPath, near);
      if (result.unread) this.skipped.add(result.unread, result.displayPath);
    }
    if (this.found.size > 0 || [...this.near.values()].flat().length > FEW_MATCHES)
      this.keyword = undefined;
  }
}
