// How much a server may send. The figures are in docs/servers.md.
import { isDeeperThan } from '../../base/json.ts';
import { MAX_SECRET_LENGTH, REDACTED, redactStart, type Redact } from '../../base/redact.ts';
import type { Filter } from './filtered.ts';
import { inEnglish, phrase, type Words } from '../../base/l10n/phrase.ts';

export const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
export const TOO_LARGE = phrase('it sent a message larger than 64 MB.');

const MAX_LOG_LINE = 8000;
/** A line is read this far, so that a secret is found whole before the line is cut. */
export const MAX_SCANNED_LINE = MAX_LOG_LINE + MAX_SECRET_LENGTH;
const LOG = { characters: 1_000_000, ms: 10_000, perLine: 100 };
const MESSAGES_PER_SECOND = 1000;
const MAX_DEPTH = 200;

/** Notifications that can be dropped in a flood, since nothing depends on every one arriving. */
const DISPENSABLE = /^notifications\/(progress|message|resources\/updated)$/;
const INVALID_REQUEST = -32_600;

/**
 * Returns a function that spends from an allowance, which is renewed every `ms`. That function
 * returns `passed` for the first cost that goes over the limit, and `beyond` for later ones.
 */
export function rateLimit(
  limit: number,
  ms: number,
): (cost?: number) => 'within' | 'passed' | 'beyond' {
  let [began, spent] = [0, 0];
  return (cost = 1) => {
    if (Date.now() - began >= ms) [began, spent] = [Date.now(), 0];
    spent += cost;
    return spent <= limit ? 'within' : spent - cost <= limit ? 'passed' : 'beyond';
  };
}

export function limitedLog(log: (line: string) => void, redact: Redact): (line: string) => void {
  const spend = rateLimit(LOG.characters, LOG.ms);
  // Private keys are tracked across lines, because a line from the middle of one does not look
  // secret.
  let inKey = false;
  return (whole) => {
    const line = whole.slice(0, MAX_SCANNED_LINE);
    const hidden = inKey && !line.includes('-----END') && /[A-Za-z\d+/=]{16}|^\S+$|: /.test(line);
    inKey = hidden || /-----BEGIN [A-Z\d ]*PRIVATE KEY[A-Z ]*-----\W*$/.test(line);
    const verdict = spend(Math.min(line.length, MAX_LOG_LINE) + LOG.perLine);
    if (verdict === 'within') log(hidden ? REDACTED : redactStart(line, MAX_LOG_LINE, redact));
    if (verdict === 'passed') log('[It logs more than 1 MB in 10 s. The rest is left out.]');
  };
}

/** Drops messages that are too many or too deeply nested, before anything else reads them. */
export function limitMessages(log: (line: string) => void, onFlood: (why: Words) => void): Filter {
  const [dispensable, others] = [
    rateLimit(MESSAGES_PER_SECOND, 1000),
    rateLimit(MESSAGES_PER_SECOND, 1000),
  ];

  return (next) => ({
    receive(message, extra) {
      if ('method' in message) {
        const isDispensable = DISPENSABLE.test(message.method);
        const verdict = (isDispensable ? dispensable : others)();
        const why = phrase('it sent more than {limit} messages in a second', {
          limit: MESSAGES_PER_SECOND,
        });
        if (verdict === 'passed' && isDispensable)
          log(`[Notifications are left out: ${inEnglish(why)}.]`);
        else if (verdict === 'passed') onFlood(why);
        if (verdict !== 'within') return;
      }
      if (!isDeeperThan(MAX_DEPTH, message)) return next.receive(message, extra);

      const error = {
        code: INVALID_REQUEST,
        message: `The server's message is nested more than ${MAX_DEPTH} deep, and was not read.`,
      };
      log(error.message);
      if (!('id' in message)) return;
      const refusal = { jsonrpc: '2.0', id: message.id, error } as const;
      if ('method' in message) next.send(refusal).catch(() => undefined);
      else next.receive(refusal, extra);
    },
  });
}
