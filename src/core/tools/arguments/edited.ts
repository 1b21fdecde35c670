// A card shows arguments with their secrets redacted, so an edit comes back with the markers in it.
import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type JsonObject } from '../../../base/json.ts';
import { escapeRegExp } from '../../../base/escape-regexp.ts';
import { REDACTED, redactJson, type Redact } from '../../../base/redact.ts';

class LostSecret extends Error {}

/**
 * Replaces each redaction marker in the edited arguments with the secret that it stands for.
 * Returns undefined when a marker cannot be matched to a secret.
 */
export function withSecretsRestored(
  edited: JsonObject,
  original: JsonObject,
  redact: Redact,
): JsonObject | undefined {
  const shownAs = (value: unknown): unknown => redactJson(value, redact);

  function restore(value: unknown, before: unknown): unknown {
    if (isDeepStrictEqual(value, shownAs(before))) return before;
    const marked = JSON.stringify(value).includes(REDACTED);
    if (marked && typeof value === 'string' && typeof before === 'string')
      return restoreText(value, before);
    if (Array.isArray(value) && Array.isArray(before))
      return value.map((item, at) =>
        restore(item, findOriginal(item, before, value.length === before.length ? at : -1)),
      );
    if (!isJsonObject(value) || !isJsonObject(before)) {
      if (marked) throw new LostSecret();
      return value;
    }
    return Object.fromEntries(
      Object.entries(value).map(([shown, child]) => {
        const key = shown.includes(REDACTED) ? findOriginal(shown, Object.keys(before), -1) : shown;
        if (typeof key !== 'string') throw new LostSecret();
        // Binary data is shown with its secrets redacted inside the base64, where no marker is
        // visible, so an unchanged property is found by comparing it with how it was shown.
        const untouched = isDeepStrictEqual({ [shown]: child }, shownAs({ [key]: before[key] }));
        return [key, untouched ? before[key] : restore(child, before[key])];
      }),
    );
  }

  /**
   * Finds the original of an item that may have moved, by how it was shown. Falls back to the item
   * at `place` unless exactly one item was shown that way.
   */
  function findOriginal(item: unknown, items: unknown[], place: number): unknown {
    const alike = items.filter((other) => isDeepStrictEqual(shownAs(other), item));
    return alike.length === 1 ? alike[0] : items[place];
  }

  function restoreText(text: string, before: string): string {
    const [shown, typed] = [redact(before).split(REDACTED), text.split(REDACTED)];
    const secrets = new RegExp(`^${shown.map(escapeRegExp).join('(.+?)')}$`, 's')
      .exec(before)
      ?.slice(1);
    if (!secrets || shown.length !== typed.length) throw new LostSecret();
    // Several secrets are told apart by the word before each, in case the user has changed their
    // order.
    const lastWordOf = (piece = ''): string => piece.trimEnd().split(/\s/).at(-1) ?? '';
    const moved = secrets.some((_, at) => lastWordOf(shown[at]) !== lastWordOf(typed[at]));
    if (new Set(secrets).size > 1 && moved) throw new LostSecret();
    return typed.map((piece, at) => piece + (secrets[at] ?? '')).join('');
  }

  try {
    return restore(edited, original) as JsonObject;
  } catch (error) {
    if (error instanceof LostSecret) return undefined;
    throw error;
  }
}
