export const REDACTED = '[REDACTED]';

/** A shorter value would be found all over ordinary text. */
const MIN_LENGTH = 4;

/** Keeps secrets out of whatever is shown, stored or sent to the model. */
export class Secrets {
  private known: string[] = [];

  /** A value that the host has handed to a server, which may echo it. */
  add(value: string): void {
    if (value.length < MIN_LENGTH) return;
    const spellings = [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value.toWellFormed()),
    ];
    this.known = [...new Set([...this.known, ...spellings])].sort((a, b) => b.length - a.length);
  }

  redact(text: string): string {
    return this.known.reduce((rest, value) => rest.replaceAll(value, REDACTED), text);
  }
}
