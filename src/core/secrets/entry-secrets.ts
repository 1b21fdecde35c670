import { parseEntry } from '../../mcp/config/entry.ts';
import { mapTexts, secretSpansIn } from '../../mcp/config/launch-secrets.ts';
import { launchOf } from '../../mcp/config/launch.ts';
import { replaceSpans } from '../../base/spans.ts';
import { secretSpans } from './patterns.ts';

/**
 * Replaces each literal secret in a server's entry with an input, and returns the inputs' values by
 * their ids. Throws when the entry is not valid.
 */
export function withoutSecrets(
  server: string,
  entry: object,
): { entry: object; secrets: Map<string, string> } {
  launchOf(parseEntry(entry));
  const ids = new Map<string, string>();
  const written = JSON.stringify(entry);
  let count = 0;
  const nextId = (): string => {
    const id = `${server.replace(/[{}"\\\p{C}]/gu, '')}-secret-${++count}`;
    return written.includes(`\${input:${id}}`) ? nextId() : id;
  };
  const inputFor = (secret: string): string => {
    const id = ids.get(secret) ?? nextId();
    ids.set(secret, id);
    return `\${input:${id}}`;
  };
  const safe = mapTexts(entry, (text, name) => {
    const named = secretSpansIn(text, name);
    // A secret pattern can match a whole URL in which only the password should be replaced, so a
    // match is dropped if it overlaps a secret found by name or holds a variable.
    const shaped = secretSpans(text).filter(
      ([start, end]) =>
        !text.slice(start, end).includes('${') &&
        !named.some(([from, to]) => from < end && to > start),
    );
    return replaceSpans(text, [...named, ...shaped], inputFor);
  });
  return { entry: safe, secrets: new Map([...ids].map(([secret, id]) => [id, secret])) };
}
