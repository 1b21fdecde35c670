// The commands with which other hosts add a server, as READMEs give them: `claude mcp add`, the same
// in Codex, Gemini and Copilot, `claude mcp add-json` and `code --add-mcp`.
import { phrase } from '../../../base/l10n/phrase.ts';
import { ADDRESS } from './foreign-entry.ts';
import { WordedError } from '../../../base/errors/errors.ts';

/** A command gives its entry either as JSON or in options. */
export type AddCommand = { name?: string } & ({ json: string } | { entry: object });

const HOST = /(^|[\\/])(claude|codex|gemini|copilot)(\.\w+)?$/i;
const ALIASES: Record<string, string | undefined> = {
  '-s': '--scope',
  '-t': '--transport',
  '--type': '--transport',
  '-e': '--env',
  '-H': '--header',
  '--include-tools': '--tools',
};
const TAKES_VALUE =
  /^--(scope|transport|env|header|url|bearer-token-env-var|client-id|callback-port|timeout|description|tools|exclude-tools)$/;
/** The first would skip approvals, and the second makes the other host ask for a secret. */
const IGNORED_SWITCH = /^--(trust|client-secret)$/;
/** Claude Code takes several values after one of these options. */
const FURTHER_VALUE: Record<string, RegExp | undefined> = {
  '--env': /^\w+=/,
  '--header': /^[\w-]+:(?!\/\/)/,
};

/** Returns undefined for any other command line. */
export function readAddCommand(words: readonly string[]): AddCommand | undefined {
  const [program = '', group, verb = '', ...rest] = words;
  const [json, another] = words.filter((_, at) => words[at - 1] === '--add-mcp');
  if (another) throw new WordedError(phrase('it adds several servers, so paste one at a time'));
  if (json) return { json };
  if (!HOST.test(program) || group !== 'mcp' || !/^add(-json)?$/.test(verb)) return undefined;

  const { options, operands } = splitArguments(rest);
  const [name, ...target] = operands;
  if (verb === 'add-json') return { name, json: target[0] ?? '' };
  return { name, entry: entryOf(target, (option) => options.get(option) ?? []) };
}

/** The host's options may come anywhere before `--`. Any other after the command is the server's. */
function splitArguments(given: readonly string[]): {
  options: Map<string, string[]>;
  operands: string[];
} {
  const words = [...given];
  const options = new Map<string, string[]>();
  const operands: string[] = [];
  for (let word = words.shift(); word !== undefined && word !== '--'; word = words.shift()) {
    const [written = '', attached] = word.split(/=(.*)/s);
    const option = ALIASES[written] ?? written;
    if (word.startsWith('-') && TAKES_VALUE.test(option)) {
      const values = [attached ?? words.shift() ?? ''];
      while (FURTHER_VALUE[option]?.test(words[0] ?? '')) values.push(...words.splice(0, 1));
      options.set(option, [...(options.get(option) ?? []), ...values]);
    } else if (IGNORED_SWITCH.test(word)) continue;
    else if (word.startsWith('-') && operands.length < 2) throw unknownOption(written);
    else operands.push(word);
  }
  return { options, operands: [...operands, ...words] };
}

function entryOf(target: string[], valuesOf: (option: string) => string[]): object {
  const last = (option: string): string | undefined => valuesOf(option).at(-1);
  const list = (option: string): string[] | undefined =>
    last(option) === undefined
      ? undefined
      : valuesOf(option).flatMap((names) => names.match(/[^\s,]+/g) ?? []);
  const timeout = last('--timeout');
  const common = {
    timeout: timeout && Number(timeout) / 1000,
    tools: list('--tools'),
    excludeTools: list('--exclude-tools'),
  };

  const [command, ...args] = [...valuesOf('--url'), ...target];
  if (!command) throw new WordedError(phrase('it has no command'));
  const type = last('--transport') ?? (ADDRESS.test(command) ? 'http' : 'stdio');
  if (type === 'stdio') {
    const env = pairsOf(valuesOf('--env'), '=');
    return withoutUnset({ command, args, env, ...common });
  }
  if (args[0]) throw unknownOption(args[0]);
  const bearers = valuesOf('--bearer-token-env-var').map(
    (name) => `Authorization: Bearer \${env:${name}}`,
  );
  const port = last('--callback-port');
  const oauth = withoutUnset({ clientId: last('--client-id'), callbackPort: port && Number(port) });
  return withoutUnset({
    type,
    url: command,
    headers: pairsOf([...valuesOf('--header'), ...bearers], ':'),
    oauth: Object.keys(oauth).length > 0 ? oauth : undefined,
    ...common,
  });
}

function pairsOf(values: string[], separator: '=' | ':'): object | undefined {
  const pairs = values.map((pair): [string, string] => {
    const at = pair.indexOf(separator);
    if (at < 1)
      throw new WordedError(
        separator === '='
          ? phrase('its variable {pair} is not NAME=value', { pair })
          : phrase('its header {pair} is not "Name: value"', { pair }),
      );
    return [pair.slice(0, at).trim(), pair.slice(at + 1).trim()];
  });
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

function withoutUnset(values: object): object {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
}

function unknownOption(option: string): Error {
  return new WordedError(phrase('Rootbound does not know the option {option}', { option }));
}
