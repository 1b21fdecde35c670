// The work of find_symbol.
import path from 'node:path';
import { escapeRegExp } from '../../../base/escape-regexp.ts';
import { joinWords, phrase, type Words } from '../../../base/l10n/phrase.ts';
import { isDocument } from '../documents/documents.ts';
import { linesOf } from '../files/contents.ts';
import { Reader } from '../files/reader.ts';
import { locate, type Workspace } from '../files/workspace.ts';
import { batchesOf } from '../search/batches.ts';
import { NULL_BYTE, Ripgrep } from '../search/ripgrep.ts';
import { Tree } from '../search/tree.ts';
import type { RunContext } from '../tool.ts';
import type { Position } from './features.ts';
import { noteOfRest, type LanguageContext } from './problems.ts';
import { inReadableFiles, readablePlace, RULES_NOTE, type Placed } from './readable.ts';

const MAX_DEFINITIONS = 10;
const MAX_REFERENCES = 100;
const MAX_LINE = 200;
/** The limits on the files that are read in search of the name, and on those that the editor loads. */
const MAX_READ = 2000;
const MAX_MENTIONS = 30;
/** Loading these would teach no language server of a project. */
const NOT_CODE = /\.(md|txt|[ct]sv|log|lock|map|jsonl?|ya?ml|xml|svg|png|jpe?g|gif|webp|min\.js)$/i;

export async function findSymbol(
  name: string,
  context: LanguageContext,
  run: RunContext,
): Promise<Words> {
  const { workspace, secrets } = context;
  const features = await context.features();
  const reader = new Reader(workspace, secrets, run.signal);
  const { mentions, isCut } = await filesMentioning(name, workspace, reader, run);
  const found = await features.definitions(name, mentions, run.signal);
  const definitions = await inReadableFiles(workspace, found, run);

  const texts = new Map<string, string[]>();
  const quote = async ({ place, line }: Placed<Position>): Promise<string> => {
    const lines = texts.get(place.real) ?? linesOf((await reader.read(place)).text);
    texts.set(place.real, lines);
    const text = lines[line - 1]?.trim() ?? '';
    const shown = text.length > MAX_LINE ? `${text.slice(0, MAX_LINE).toWellFormed()}…` : text;
    return `${place.displayPath}:${line}: ${shown}`;
  };

  const shown = definitions.slice(0, MAX_DEFINITIONS);
  const share = Math.floor(MAX_REFERENCES / shown.length);
  const sections: Words[] = [];
  for (const definition of shown) {
    run.signal.throwIfAborted();
    const all = await inReadableFiles(workspace, await features.references(definition), run);
    const byLine = new Map(all.map((each) => [`${each.place.real}:${each.line}`, each]));
    byLine.delete(`${definition.place.real}:${definition.line}`);
    const quoted: string[] = [];
    for (const each of [...byLine.values()].slice(0, share)) quoted.push(await quote(each));
    const parts = [
      phrase('Definition ({kind}):', { kind: definition.kind }),
      await quote(definition),
      phrase('References: {count}', { count: byLine.size }),
      quoted.join('\n'),
      noteOfRest(byLine.size - share),
    ];
    sections.push(joinWords(parts, '\n'));
  }
  return joinWords(
    [
      joinWords(sections, '\n\n') ||
        phrase('No language server knows "{name}" in the workspace. Try search_files.', { name }),
      noteOfRest(definitions.length - MAX_DEFINITIONS),
      isCut && phrase('[Too many files to load them all, so other projects may have more.]'),
      workspace.unsaved().some((file) => texts.has(file)) &&
        phrase('[This is about unsaved text in the editor, which other tools do not see.]'),
      run.pathFilter('read_file') && RULES_NOTE,
    ],
    '\n',
  );
}

/** A language server knows a project only once one of its files is loaded. */
async function filesMentioning(
  name: string,
  workspace: Workspace,
  reader: Reader,
  run: RunContext,
): Promise<{ mentions: string[]; isCut: boolean }> {
  const literal = escapeRegExp(name.split('.').at(-1) || name);
  const word = new RegExp(String.raw`(?<![\w$])${literal}(?![\w$])`);
  const mentions: string[] = [];
  let read = 0;
  for await (const file of candidates(workspace, literal, run.signal)) {
    if (NOT_CODE.test(file) || isDocument(file)) continue;
    const place = await readablePlace(workspace, file, run);
    if (!place) continue;
    if (++read > MAX_READ) return { mentions, isCut: true };
    if (!word.test((await reader.read(place)).text)) continue;
    if (mentions.length === MAX_MENTIONS) return { mentions, isCut: true };
    mentions.push(place.real);
  }
  return { mentions, isCut: false };
}

async function* candidates(
  workspace: Workspace,
  literal: string,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const ripgrep = new Ripgrep(workspace.ripgrep(), signal);
  for (const top of await locate(workspace, '.'))
    for await (const batch of batchesOf(new Tree(top, signal))) {
      const names = await ripgrep.candidatesIn(top.real, batch, [literal, NULL_BYTE]);
      for (const name of names) yield path.join(top.real, name);
    }
}
