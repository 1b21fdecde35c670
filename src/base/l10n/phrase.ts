// Errors, notices and reasons are data. They become words only where they are shown: in English for
// the model and for logs, and in the user's language for the user.

/**
 * `code` is the English wording with its arguments' names in braces, and the key of each translation.
 * So a stored phrase can still be read after a later release has reworded it.
 */
export interface Phrase {
  code: string;
  args?: Record<string, Words | number>;
}

/** A string is a name, a path or someone else's words, and is never translated. */
export type Words = string | Phrase;

export function phrase(code: string, args?: Phrase['args']): Phrase {
  return args ? { code, args } : { code };
}

export function isPhrase(given: unknown): given is Phrase {
  const { code, args = {} } = (given ?? {}) as Partial<Record<keyof Phrase, object | null>>;
  return (
    typeof code === 'string' &&
    args !== null &&
    Object.values(args).every((value) => typeof value === 'number' || isWords(value))
  );
}

export function isWords(given: unknown): given is Words {
  return typeof given === 'string' || isPhrase(given);
}

/** Joins words as a template literal joins strings. */
export function words(literals: TemplateStringsArray, ...values: (Words | number)[]): Words {
  const parts = literals.flatMap((literal, at) => [literal, values[at]]);
  return joinWords(parts, '');
}

/** Leaves out the parts that are empty or absent. */
export function joinWords(
  parts: readonly (Words | number | false | undefined)[],
  separator: string,
): Words {
  const kept = parts.filter((part): part is Words | number => Boolean(part) || part === 0);
  if (kept.every((part) => typeof part !== 'object')) return kept.join(separator);
  if (kept.length === 1) return kept[0] as Phrase;
  const code = kept.map((_, at) => `{${at}}`).join(separator);
  return { code, args: Object.fromEntries(kept.entries()) };
}

export function joinWithOr([head = '', ...rest]: readonly Words[]): Words {
  return rest.reduce((first, second) => phrase('{first} or {second}', { first, second }), head);
}

/** Joins clauses with the comma of the language in which they are shown. */
export function joinWithCommas([head = '', ...rest]: readonly Words[]): Words {
  return rest.reduce((first, second) => phrase('{first}, {second}', { first, second }), head);
}

export function sentence(clause: Words): Phrase {
  return phrase('{clause}.', { clause });
}

/** Makes someone else's message fit into a sentence of ours. */
export function asClause(given: Words, length = Infinity): Words {
  const cut = mapStrings(given, (text) => text.slice(0, length).toWellFormed());
  return typeof cut === 'string' ? cut.replace(/\.$/, '') : cut;
}

export function inEnglish(given: Words): string {
  return render(given, {});
}

export function render(given: Words | number, catalog: Readonly<Record<string, string>>): string {
  if (typeof given !== 'object') return String(given);
  const { code, args = {} } = given;
  const wording = Object.hasOwn(catalog, code) ? (catalog[code] ?? code) : code;
  return wording.replace(/\{(\w+)\}/g, (whole, name: string) =>
    Object.hasOwn(args, name) ? render(args[name] ?? whole, catalog) : whole,
  );
}

/** Changes each string among the words, as redacting does, and leaves our own wording alone. */
export function mapStrings<Given extends Words>(
  given: Given,
  change: (text: string) => string,
): Given {
  if (typeof given === 'string') return change(given) as Given;
  if (!given.args) return given;
  const args = Object.entries(given.args).map(([name, value]) => [
    name,
    typeof value === 'number' ? value : mapStrings(value, change),
  ]);
  return { code: given.code, args: Object.fromEntries(args) as Phrase['args'] } as Given;
}
