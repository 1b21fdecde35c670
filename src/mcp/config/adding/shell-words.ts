// Splits a pasted command line into words. A shell's variables become an entry's own.
import { parse as splitWords } from 'shell-quote';
import { expandHome } from '../../../base/folders.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

const NO_SHELL = phrase('no shell runs it, so put quotes around | & ; < > ( ) and #');
/** A line goes on after `\` in sh, `^` in cmd and a backtick in PowerShell. */
const CONTINUATION = /\s[\\^`](\s+|$)|\\\r?\n/g;
const EDITORS_VARIABLE = /^(workspaceFolder(Basename)?|userHome|pathSeparator)$|\W/;

export function wordsOf(line: string, platform: NodeJS.Platform): string[] {
  if (/(^|[\s=])[“‘]/.test(line.replace(/"[^"]*"|'[^']*'/g, '')))
    throw new WordedError(phrase('it has a curly quote, where a shell needs a straight one'));
  // A README's `<your key>` is one word and no redirection, so it is hidden from the splitting.
  const placeholders: string[] = [];
  const joined = line
    .replace(/^\s*#.*[\r\n]/gm, '')
    .replace(/^\s*[$>]\s/, '')
    .replace(CONTINUATION, ' ')
    .replace(/\$\(pwd\)|\$PWD\b|\$\{PWD\}/g, '${workspaceFolder}')
    .replace(/<[a-z][\w ./-]*(?<! )>/gi, (text) => `\0${placeholders.push(text) - 1}\0`);
  return (platform === 'win32' ? windowsWords : posixWords)(joined).map((word) =>
    expandHome(word, '${userHome}').replace(
      /\0(\d+)\0/g,
      (_, at: string) => placeholders[Number(at)] ?? '',
    ),
  );
}

function posixWords(line: string): string[] {
  const reference = (name: string): string => {
    // The name is empty for a lone `$`, and for `$(…)`, which only a shell could run.
    if (!name && line.includes('$(')) throw new WordedError(NO_SHELL);
    if (!name) return '$';
    return EDITORS_VARIABLE.test(name) ? `\${${name}}` : `\${env:${name}}`;
  };
  return splitWords(line, reference).map((word) => {
    if (typeof word === 'string') return word;
    if ('pattern' in word) return word.pattern;
    throw new WordedError(NO_SHELL);
  });
}

/** In cmd or PowerShell, a backslash, an apostrophe and a dollar sign can be part of a path. */
function windowsWords(line: string): string[] {
  const words = line.matchAll(/["'](\{\s*\\".*\})["']|'([^']*)'(?=\s|$)|(?:"[^"]*"|\S)+/g);
  return Array.from(words, ([word, json, literal]) => {
    if (json !== undefined) return json.replaceAll('\\"', '"');
    if (literal !== undefined) return literal;
    if (/[|&<>]/.test(word.replace(/"[^"]*"/g, ''))) throw new WordedError(NO_SHELL);
    const bare = word.replaceAll('"', '');
    // In an address, a percent sign begins an escape.
    return bare.includes('://')
      ? bare
      : bare.replace(/%([a-z_]\w*)%|\$env:(\w+)/gi, '$${env:$1$2}');
  });
}
