// Shares a part of the context window among instruction files.
import { phrase, type Words } from '../../../../base/l10n/phrase.ts';
import { prefixOf } from '../../../tools/results.ts';
import type { InstructionFile } from './collector.ts';

/** A file is left out rather than cut to fewer bytes than this, which would say nothing. */
const MIN_BYTES = 500;
/** This is about what the line above each file takes, besides the file's name. */
const HEADING_BYTES = 40;
/** Imports and folders of rules get no more than this while a file such as AGENTS.md is cut. */
const MINOR_SHARE = 1 / 3;
const MAX_NAMED = 5;
const CUT = '\n[The rest is left out.]';

/** The order is kept. */
export function fitFiles(
  all: readonly InstructionFile[],
  bytes: number,
): { files: InstructionFile[]; problems: Words[] } {
  // Later files take precedence, so the most important of them get their room first.
  const main = all.filter(({ isMinor }) => !isMinor).reverse();
  const minor = all.filter(({ isMinor }) => isMinor);
  const roomBeside = (most: number): number =>
    main.reduce((left, file) => left - costOf(file, Math.min(sizeOf(file), most)), bytes);
  const minorRoom = Math.max(
    roomBeside(Infinity),
    Math.min(bytes * MINOR_SHARE, roomBeside(MIN_BYTES)),
  );
  const minorShares = shareAmong(minor, minorRoom);
  const mainRoom = [...minorShares].reduce((left, each) => left - costOf(...each), bytes);
  const shares = new Map([...minorShares, ...shareAmong(main, mainRoom)]);

  const cut: InstructionFile[] = [];
  const files = all.flatMap((file) => {
    if (!shares.has(file)) return [];
    const text = prefixOf(file.text, shares.get(file) ?? 0);
    if (text === file.text) return file;
    cut.push({ ...file, text });
    return { ...file, text: text + CUT };
  });
  const problems = cut.slice(0, 1).map(({ name, text }) =>
    cut.length === 1
      ? phrase('{file} is too long for this model, which gets its first {count} characters.', {
          file: name,
          count: text.length,
        })
      : phrase('This model gets only the beginnings of {count} instruction files: {names}', {
          count: cut.length,
          names: firstNames(cut.map((each) => each.name)),
        }),
  );
  const omitted = all.filter((file) => !shares.has(file)).map(({ name }) => name);
  if (omitted.length > 0)
    problems.push(
      phrase(
        'This model has no room for {count} of the instruction files: {names}. Shorten the others, or choose a model with a larger window.',
        {
          count: omitted.length,
          names: firstNames(omitted),
        },
      ),
    );
  return { files, problems };
}

/** Short files stay whole, and the long ones share the rest equally. The first get their room first. */
function shareAmong(
  files: readonly InstructionFile[],
  bytes: number,
): Map<InstructionFile, number> {
  const shares = new Map<InstructionFile, number>();
  let left = bytes;
  for (const file of files) {
    const share = Math.min(sizeOf(file), MIN_BYTES);
    if (costOf(file, share) > left) continue;
    shares.set(file, share);
    left -= costOf(file, share);
  }
  const bySize = [...shares].sort(([a], [b]) => sizeOf(a) - sizeOf(b));
  for (const [index, [file, share]] of bySize.entries()) {
    const more = Math.min(sizeOf(file) - share, Math.floor(left / (bySize.length - index)));
    shares.set(file, share + more);
    left -= more;
  }
  return shares;
}

function sizeOf({ text }: InstructionFile): number {
  return Buffer.byteLength(text);
}

function costOf({ name }: InstructionFile, share: number): number {
  return share + HEADING_BYTES + Buffer.byteLength(name);
}

export function firstNames(names: readonly string[]): string {
  return names.slice(0, MAX_NAMED).join(', ') + (names.length > MAX_NAMED ? ', …' : '');
}
