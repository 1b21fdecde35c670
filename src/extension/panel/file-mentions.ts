// Finds the workspace's files in the text of a reply. A name can hold spaces and any punctuation, and
// no space separates it from the Japanese around it, so only the disk can say where one begins and ends.
import type { Dirent } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { TimeSlices } from '../../base/time-slices.ts';
import type { FileMention } from '../../webview/protocol.ts';
import { locate, type Workspace } from '../../core/tools/files/workspace.ts';

/** A line position, as in `a.ts:3`, `a.ts:3:14`, `a.ts:3-5` and `a.ts#L3-L5`. */
const POSITION = /(?::|#L)([1-9]\d{0,8})(?:[:-]L?\d+)?/y;
/** These keep `a.ts` from being found in `data.ts`, `old/a.ts` and `a.ts.bak`, or `案.txt` in `旧案.txt`. */
const INSIDE_WORD =
  /(?<=[\p{LC}\d_./\\-])|(?<=\p{sc=Han})(?=\p{sc=Han})|(?<=[\p{sc=Kana}ー])(?=\p{sc=Kana})/uy;
const WORD_GOES_ON = /[\p{M}_/\\]|[.-]?[\p{LC}\d]/uy;

/** The names in one directory, by their folded form. The name of a directory ends with a slash. */
class Listing {
  private readonly names = new Map<string, string[]>();
  /** The lengths of the folded names, by their first character. */
  private readonly lengths = new Map<string, Set<number>>();

  constructor(names: string[]) {
    for (const name of names) {
      const key = fold(name).text;
      this.names.set(key, [...(this.names.get(key) ?? []), name]);
      const lengths = this.lengths.get(key.charAt(0)) ?? new Set();
      this.lengths.set(key.charAt(0), lengths.add(key.length));
    }
  }

  /** Returns the names that the text has at this offset, each with the offset after it. */
  namesAt({ text, written, offsets }: Folded, at: number): { name: string; end: number }[] {
    return [...(this.lengths.get(text.charAt(at)) ?? [])].flatMap((length) => {
      const end = at + length;
      const names = end <= text.length && this.names.get(text.slice(at, end));
      if (!names) return [];
      const spelling = written.slice(offsets[at], offsets[end]).normalize();
      const name = names.find((name) => name.normalize() === spelling) ?? names[0] ?? '';
      return [{ name, end }];
    });
  }
}

/** `offsets` has the offset in `written` for each offset in `text`. */
interface Folded {
  written: string;
  text: string;
  offsets: number[];
}

/** Removes the differences of case, of path separators, and between が and か with a combining mark. */
function fold(written: string): Folded {
  const folded: Folded = { written, text: '', offsets: [] };
  let offset = 0;
  for (const character of written) {
    folded.text += character === '\\' ? '/' : character.normalize('NFD').toLowerCase();
    while (folded.offsets.length < folded.text.length) folded.offsets.push(offset);
    offset += character.length;
  }
  folded.offsets.push(offset);
  return folded;
}

/** A symbolic link may lead to a file or to a directory. */
function namesOf(entry: Dirent): string[] {
  const { name } = entry;
  return entry.isFile() ? [name] : entry.isDirectory() ? [`${name}/`] : [name, `${name}/`];
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** A path as the disk spells it, and the offset in the folded text at which it ends. */
interface Candidate {
  file: string;
  end: number;
}

/** A path begins with one of a workspace folder's entries, or with a prefix that stands for the folder. */
interface Root {
  folder: string;
  entries: Listing;
  prefixes: Listing;
}

export class FileMentions {
  /** Only searches that overlap share these, so that a file that has just been made is found. */
  private readonly listings = new Map<string, Promise<Listing>>();
  private searches = 0;

  constructor(private readonly workspace: Workspace) {}

  /** Returns the mentions in each text, in their order. */
  async find(texts: readonly string[]): Promise<FileMention[][]> {
    this.searches++;
    try {
      const slices = new TimeSlices();
      const roots = await this.roots();
      const found: FileMention[][] = [];
      for (const text of texts) found.push(await this.findIn(fold(text), roots, slices));
      return found;
    } finally {
      if (--this.searches === 0) this.listings.clear();
    }
  }

  private roots(): Promise<Root[]> {
    const folders = this.workspace.folders();
    return Promise.all(
      folders.map(async ({ name, path: folder }) => {
        const real = await fs.realpath(folder).catch(() => folder);
        const prefixes = ['.', folder, real, ...(folders.length > 1 ? [name] : [])];
        return {
          folder,
          entries: await this.listingOf(folder),
          prefixes: new Listing(prefixes.map((prefix) => `${prefix}/`)),
        };
      }),
    );
  }

  private async findIn(folded: Folded, roots: Root[], slices: TimeSlices): Promise<FileMention[]> {
    const { text, written, offsets } = folded;
    const mentions: FileMention[] = [];
    for (let at = 0; at < text.length; at++) {
      if (slices.over) await slices.pause();
      const start = offsets[at] ?? 0;
      if (start < (mentions.at(-1)?.end ?? 0) || start === offsets[at - 1]) continue;
      if (matchAt(INSIDE_WORD, written, start)) continue;
      const candidates: Candidate[] = [];
      for (const { folder, entries, prefixes } of roots) {
        if (entries.namesAt(folded, at).length > 0)
          candidates.push(...(await this.pathsAt(folded, at, folder, '')));
        for (const { name, end } of prefixes.namesAt(folded, at))
          candidates.push(...(await this.pathsAt(folded, end, folder, name)));
      }
      const mention = candidates.length > 0 && (await this.longestFile(folded, start, candidates));
      if (mention) mentions.push(mention);
    }
    return mentions;
  }

  /** Follows the text down from a directory, for as long as it names what is there. */
  private async pathsAt(
    folded: Folded,
    at: number,
    directory: string,
    above: string,
  ): Promise<Candidate[]> {
    const candidates: Candidate[] = [];
    for (const { name, end } of (await this.listingOf(directory)).namesAt(folded, at)) {
      const file = above + name;
      if (!name.endsWith('/')) candidates.push({ file, end });
      else candidates.push(...(await this.pathsAt(folded, end, path.join(directory, name), file)));
    }
    return candidates;
  }

  private async longestFile(
    { written, offsets }: Folded,
    start: number,
    candidates: Candidate[],
  ): Promise<FileMention | undefined> {
    for (const { file, end: foldedEnd } of candidates.sort((a, b) => b.end - a.end)) {
      const end = offsets[foldedEnd] ?? 0;
      const splitsCharacter = end === offsets[foldedEnd - 1];
      if (splitsCharacter || matchAt(WORD_GOES_ON, written, end)) continue;
      if (!(await this.isFile(file))) continue;
      const [position = '', line] = matchAt(POSITION, written, end) ?? [];
      return { start, end: end + position.length, path: file, line: Number(line) || undefined };
    }
    return undefined;
  }

  /** As for the file tools, a path that leads out of the workspace or is in two folders is none. */
  private async isFile(file: string): Promise<boolean> {
    const [place] = await locate(this.workspace, file).catch(() => []);
    const stats = place && (await fs.stat(place.real).catch(() => undefined));
    return stats?.isFile() ?? false;
  }

  private listingOf(directory: string): Promise<Listing> {
    const listing =
      this.listings.get(directory) ??
      fs.readdir(directory, { withFileTypes: true }).then(
        (entries) => new Listing(entries.flatMap(namesOf)),
        () => new Listing([]),
      );
    this.listings.set(directory, listing);
    return listing;
  }
}
