import type { Redact } from '../../base/redact.ts';
import { mapStrings, words, type Words } from '../../base/l10n/phrase.ts';

const MAX_WARNINGS = 50;
const MAX_LENGTH = 400;

/** Tells the server's author, in whole sentences, of a flaw that was tolerated and how to correct it. */
export type Warn = (warning: Words) => void;

/** A session's warnings. Each is kept once, since a server repeats its flaws in every answer. */
export class Warnings {
  private readonly kept = new Map<string, Words>();

  constructor(
    private readonly redact: Redact,
    private readonly onNew: Warn,
  ) {}

  get all(): Words[] {
    return [...this.kept.values()];
  }

  readonly add: Warn = (given) => {
    if (this.kept.size === MAX_WARNINGS) return;
    const warning = mapStrings(given, (text) =>
      this.redact(text).slice(0, MAX_LENGTH).toWellFormed(),
    );
    const key = JSON.stringify(warning);
    if (this.kept.has(key)) return;
    this.kept.set(key, warning);
    this.onNew(warning);
  };
}

/** Returns a `Warn` that names the tool or the method in which its flaws were found. */
export function warnAbout(subject: string, warn: Warn): Warn {
  return (warning) => warn(words`${subject.slice(0, 100)}: ${warning}`);
}
