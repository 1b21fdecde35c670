// Finds the secrets in a server's launch, by the names that they have and by where they appear.
import type { Launch } from './launch.ts';
import { isSecret, secrecyOf } from '../../base/secret-names.ts';
import { mergeSpans, spansOf, type Span } from '../../base/spans.ts';

export interface LaunchSecret {
  value: string;
  /** The variable, flag or header that holds it. */
  name: string;
}

/** Values that are never secrets: switches, and the names of headers. */
const NO_SECRET = /^(true|false|none|null|yes|no|on|off|[01]|authorization|x-[a-z-]+)$/i;
/** A path or URL that says where a key is kept. A password can look like one by chance. */
const LOCATION =
  /^((~|\.{0,2})(\/[\w.@ -]+){2,}|[~.]\/[\w.-]+|[\w.-]+\.(json|pem|txt)|[A-Z]:\\.*|https?:\/\/.*)$/i;

/**
 * Patterns for the secrets inside an address. `URL` cannot be used here: it rejects an address with
 * several hosts, stops at a `#`, and re-encodes the password.
 */
const IN_ADDRESSES = [
  // The password in `scheme://user:password@host` runs to the last `@` before the path or the
  // query.
  /\/\/[^\s:/?#]*:(?!\d{1,5}(?:[/?,]|$))(?<secret>\S+?)@(?=[^\s@/?]*(?:\/[^\s@?]*)?(?:\?|\s|$))/dg,
  // Go's MySQL driver takes `user:password@tcp(host)`, and Oracle's `user/password@host`.
  /^[\w.-]+:(?!\/\/)(?<secret>\S+)@(?:tcp|unix)\(/dg,
  /:(?:thin|oci):\w+\/(?<secret>\S+)@/dg,
  // A token can stand in place of the user, or be a segment of the path.
  /https?:\/\/(?<secret>[\w-]{20,})@/dg,
  /(?<=https?:\/\/\S{1,200}\/)(?=\w*[A-Z])(?=\w*[a-z])(?=\w*\d)\w{24,}[\w=-]*(?=[/?]|$)/g,
];
/**
 * The pairs inside a value: JSON, a command line, a connection string, a query or a list of
 * headers.
 */
const PAIRS = [
  /"(?<name>[\w.-]+)"\s*:\s*"(?<value>(?:[^"\\]|\\.)+)"/dg,
  /'(?<name>[\w.-]+)'\s*:\s*'(?<value>[^']+)'/dg,
  /\s(?<name>--[\w-]+) +(["']?)(?<value>(?<=["'])[^"']+|[^\s"'-]\S*)/dg,
  /;\s*(?<name>password|pwd)=(?<value>\{[^}]*\}|[^;]+)/dgi,
  /[?&](?<name>[\w.-]+)=(?<value>[^&\s]+)/dg,
  /(?:^|[;,\s])(?<name>[\w.-]+)\s*(?:=|:(?!\/\/))\s*(?<quote>["']?)(?<value>(?<=["']).+?|(?:(?:Bearer|Basic) )?[^;\s]+?)\k<quote>(?=$|[;\s]|,\s*[\w.-]+[=:])/dg,
];

export function secretsIn(launch: Launch): LaunchSecret[] {
  const found: LaunchSecret[] = [];
  mapTexts(launch, (text, name) => {
    for (const span of secretSpansIn(text, name))
      found.push({ value: text.slice(...span), name: name || 'an address' });
    return text;
  });
  return found;
}

/** The parts of an entry or a launch that can hold a secret. */
export interface Texts {
  env?: unknown;
  args?: unknown;
  headers?: unknown;
  url?: unknown;
  oauth?: unknown;
  auth?: unknown;
}

/**
 * Maps each text that a server is given. `name` is the variable, header or flag that it belongs to.
 */
export function mapTexts<Entry extends Texts>(
  entry: Entry,
  change: (text: string, name: string) => string,
): Entry {
  const changed = (value: unknown, name: string): unknown => {
    if (typeof value !== 'string' && typeof value !== 'number') return value;
    const text = change(String(value), name);
    return text === String(value) ? value : text;
  };
  const argument = (arg: unknown, index: number, args: unknown[]): unknown => {
    const [, name, separator = '', value] =
      /^([\w.-]+)(=|:(?!\/\/|.*@\w+\() ?)(.*)/s.exec(String(arg)) ?? [];
    const flag = /^--?[\w-]+$/.exec(String(args[index - 1]))?.[0] ?? '';
    // Programs such as curl take `-u user:password`.
    const key = /^(-u|--user)$/.test(flag) && separator === ':' ? 'password' : name;
    if (key && (String(arg).startsWith('--') || secrecyOf(flag) !== 'secret'))
      return `${name ?? ''}${separator}${String(changed(value, key))}`;
    return String(arg).startsWith('--') ? arg : changed(arg, flag);
  };
  const result: Texts = { ...entry };
  for (const key of ['env', 'headers', 'oauth', 'auth'] as const) {
    if (entry[key]) {
      const pairs = Object.entries(entry[key]);
      result[key] = Object.fromEntries(pairs.map(([name, value]) => [name, changed(value, name)]));
    }
  }
  if (Array.isArray(entry.args)) result.args = entry.args.map(argument);
  if (entry.url) result.url = changed(entry.url, '');
  return result as Entry;
}

/**
 * Returns the spans of the secrets in a value that has this name. A `${variable}` is not a secret.
 */
export function secretSpansIn(text: string, name: string): Span[] {
  const whole = /^\s*\{\s*["']/.test(text) ? undefined : valueSpan(text, name, 0);
  const spans = whole ? [whole] : innerSpans(text);
  return spans.filter((span) => !/\$\{[^{}]+\}|^\$[A-Z_]+$/.test(text.slice(...span)));
}

function valueSpan(text: string, name: string, offset: number): Span | undefined {
  const [scheme = ''] = /^\s*((Bearer|Basic|token) +)?/i.exec(text) ?? [];
  const value = text.slice(scheme.length).trimEnd();
  const isCredential = /^\s*(Bearer|Basic) +\S+\s*$/.test(text);
  const isLocation = LOCATION.test(value) && !/passw(or)?d$/i.test(name);
  if (!value || NO_SECRET.test(value) || isLocation || !(isCredential || isSecret(name, value)))
    return undefined;
  return [offset + scheme.length, offset + scheme.length + value.length];
}

function innerSpans(text: string): Span[] {
  const inAddresses = IN_ADDRESSES.flatMap((pattern) => spansOf(pattern, text));
  const inPairs = PAIRS.flatMap((pattern) => [...text.matchAll(pattern)]).flatMap(
    ({ groups: { name = '', value = '' } = {}, indices }): Span[] => {
      const span = valueSpan(value, name, indices?.groups?.value?.[0] ?? 0);
      return span ? [span] : [];
    },
  );
  return mergeSpans([...inAddresses, ...inPairs]);
}
