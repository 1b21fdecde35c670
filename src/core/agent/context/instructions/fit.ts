// Shares a part of the context window among instruction files.
import { phrase, type Words } from '../../../../base/l10n/phrase.ts';
import { prefixOf } from '../../../tools/results.ts';
import type { InstructionFile } from './collector.ts';

/** A file is left out rather than cut to fewer bytes than this, which would say nothing. */
const MIN_BYTES = 500;
/** This is about what the line above each file takes, besides the file's name. */
const HEADING_BYTES = 40;
const MAX_NAMED = 5;
const CUT = '\n[The rest is left out.]';

/** Short files stay whole, and the long ones share the rest equally. The order is kept. */
export function fitFiles(
  all: readonly InstructionFile[],
  bytes: number,
): { files: InstructionFile[]; problems: Words[] } {
  const sizeOf = ({ text }: InstructionFile): number => Buffer.byteLength(text);
  const shares = new Map<InstructionFile, number>();
  let left = bytes;
  // Later files take precedence, so the most important of them get their room first.
  const byImportance = [
    ...all.filter(({ isMinor }) => !isMinor).reverse(),
    ...all.filter(({ isMinor }) => isMinor),
  ];
  for (const file of byImportance) {
    const share = Math.min(sizeOf(file), MIN_BYTES);
    const cost = share + HEADING_BYTES + Buffer.byteLength(file.name);
    if (cost > left) continue;
    shares.set(file, share);
    left -= cost;
  }
  const bySize = [...shares].sort(([a], [b]) => sizeOf(a) - sizeOf(b));
  for (const [index, [file, share]] of bySize.entries()) {
    const more = Math.min(sizeOf(file) - share, Math.floor(left / (bySize.length - index)));
    shares.set(file, share + more);
    left -= more;
  }

  const problems: Words[] = [];
  const files = all.flatMap((file) => {
    if (!shares.has(file)) return [];
    const text = prefixOf(file.text, shares.get(file) ?? 0);
    if (text === file.text) return file;
    problems.push(
      phrase('{file} is too long for this model, which gets its first {count} characters.', {
        file: file.name,
        count: text.length,
      }),
    );
    return { ...file, text: text + CUT };
  });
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

export function firstNames(names: readonly string[]): string {
  return names.slice(0, MAX_NAMED).join(', ') + (names.length > MAX_NAMED ? ', …' : '');
}
