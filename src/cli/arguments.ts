import { parseArgs } from 'node:util';
import { t } from '../base/l10n/translate.ts';
import { UsageError } from './exit-codes.ts';

const flag = { type: 'boolean' } as const;
const text = { type: 'string' } as const;
const texts = { type: 'string', multiple: true } as const;

const COMMON = { json: flag, 'no-input': flag };
const OPTIONS = {
  run: {
    ...COMMON,
    model: text,
    'base-url': text,
    config: texts,
    allow: texts,
    'allow-host': texts,
    'allow-sampling': texts,
    answer: texts,
    continue: flag,
    untrusted: flag,
    verbose: flag,
  },
  undo: { ...COMMON, force: flag },
  redo: { ...COMMON, force: flag },
};
const ALL = {
  ...OPTIONS.run,
  ...OPTIONS.undo,
  help: { ...flag, short: 'h' },
  version: { ...flag, short: 'v' },
} as const;

export type Flags = ReturnType<typeof parseArgs<{ options: typeof ALL }>>['values'];

export interface RunCommand {
  name: 'run';
  flags: Flags;
  prompt: string;
  /** The user has written `-`, so stdin is read however long that takes. */
  awaitsStdin: boolean;
}

export interface UndoCommand {
  name: 'undo' | 'redo';
  flags: Flags;
}

export type Command = RunCommand | UndoCommand | { name: 'help' } | { name: 'version' };

/** No option has a space in its name, so this is a prompt such as "- Fix the test". */
const DASHED_PROMPT = /^-[^=]*\s/;

export function parseCommandLine(given: string[]): Command {
  // A dashed prompt is kept from the parser, which would find -h or -v among its letters.
  const args = given.map((arg) => (DASHED_PROMPT.test(arg) ? '' : arg));
  // Node's own checks are off, because their messages cannot be translated.
  const parsed = parseArgs({ args, options: ALL, strict: false, tokens: true });
  const flags = parsed.values as Flags;
  const [name, ...words] = parsed.tokens.flatMap(({ kind, index }) =>
    kind === 'positional' ? (given[index] ?? []) : [],
  );
  const options = parsed.tokens.filter((token) => token.kind === 'option');
  const isAlone = (wanted: string): boolean =>
    options.some((token) => token.name === wanted && token.rawName === args[token.index]);
  if (isAlone('help') || name === 'help') return { name: 'help' };
  if (isAlone('version')) return { name: 'version' };
  if (name !== 'run' && name !== 'undo' && name !== 'redo')
    throw misuse(
      name === undefined
        ? t('Give a command: run, undo or redo.')
        : t('"{name}" is not a command. The commands are run, undo and redo.', { name }),
    );

  const known = new Map(Object.entries<{ type: string }>(OPTIONS[name]));
  for (const token of options) {
    const { value, inlineValue } = token;
    const [option = ''] = (args[token.index] ?? '').split('=');
    const type = known.get(token.name)?.type;
    if (!type) throw misuse(t('rootbound {name} has no option {option}.', { name, option }));
    if (type === 'boolean' && value !== undefined)
      throw misuse(t('{option} takes no value.', { option }));
    if (type === 'string' && (!value?.trim() || (!inlineValue && value.startsWith('-'))))
      throw misuse(t('{option} needs a value.', { option }));
  }
  if (name === 'run') {
    const prompt = words.filter((word) => word !== '-').join(' ');
    return { name, flags, prompt: prompt.trim(), awaitsStdin: words.includes('-') };
  }
  if (words.length > 0) throw misuse(t('rootbound {name} takes no arguments.', { name }));
  return { name, flags };
}

function misuse(problem: string): UsageError {
  return new UsageError(`${problem}\n${t('rootbound --help shows how to use it.')}`);
}
