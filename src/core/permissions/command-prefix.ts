// Matches a shell command against a prefix that the user has allowed, such as `npm test`.
import { parse, quote } from 'shell-quote';

/**
 * One program with literal arguments. This lists what is harmless, because a list of the shell's
 * operators, substitutions and expansions could miss one.
 */
const SIMPLE_COMMAND = /^(?:[\p{L}\p{M}\p{N}_@%+=:,./* -]|'[^'\p{C}]*'|"[^"$`\\!\p{C}]*")+$/u;
const MAX_LENGTH = 2000;

/** These run whatever follows them, so their name alone would allow everything. */
const RUNNERS =
  /(^|\/)((ba|z|da|k)?sh|env|xargs|sudo|time|timeout|nice|nohup|exec|eval|command|find|node|python[\d.]*|ruby|perl|php|deno|bun|npx|uvx|npm|pnpm|yarn|uv|git|go|cargo)$|=/;
/** These come between a program and the word that says what it does. */
const CONNECTIVES = ['run', 'exec', 'x', 'dlx', '-m'];
const SUBCOMMAND = /^[a-z][\w:-]*$/;

export function isSimpleCommand(command: string): boolean {
  return wordsOf(command) !== undefined;
}

export function hasPrefix(command: string, prefix: string): boolean {
  const [words, wanted] = [wordsOf(command), wordsOf(prefix)];
  return Boolean(words && wanted?.length && wanted.every((word, at) => word === words[at]));
}

/** Returns the program and its subcommand, or undefined for a command that no prefix could match. */
export function suggestPrefix(command: string): string | undefined {
  const words = wordsOf(command);
  if (!words) return undefined;
  const [program = '', second = ''] = words;
  const last = CONNECTIVES.includes(second) ? 2 : 1;
  const hasSubcommand = SUBCOMMAND.test(words[last] ?? '') && !program.includes('=');
  // In `poetry run ./a.py`, the connective shows that the program runs whatever follows it.
  const runsOthers = RUNNERS.test(program) || CONNECTIVES.includes(second);
  if (!hasSubcommand) return runsOthers ? command.trim() : quote([program]);
  const prefix = words.slice(0, last + 1);
  // In `env sh -c …`, the second word is a program too.
  return RUNNERS.test(prefix[last] ?? '') ? command.trim() : prefix.join(' ');
}

function wordsOf(command: string): string[] | undefined {
  // Models often end a command with `2>&1`, which only joins its two outputs.
  const text = command.trim().replace(/ 2>&1$/, '');
  if (text.length > MAX_LENGTH || !SIMPLE_COMMAND.test(text)) return undefined;
  return parse(text).map((word) =>
    typeof word === 'object' && 'pattern' in word ? word.pattern : (word as string),
  );
}
