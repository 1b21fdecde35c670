// `timeout` is in seconds, as in Cline. Claude Code and most other hosts write milliseconds.
import { phrase, sentence, words, type Words } from '../../base/l10n/phrase.ts';

export const DAY = 86_400;
/** Cline allows no more seconds than this, so a larger value from another host is milliseconds. */
export const HOUR = 3600;

export function readTimeout(timeout: number): { ms: number; warning?: Words } {
  const seconds = Math.min(timeout / 1000, DAY);
  const cause = phrase(
    'its "timeout" of {count} looks like milliseconds, but the key is in seconds',
    { count: timeout },
  );
  if (timeout > DAY)
    return {
      ms: seconds * 1000,
      warning: words`${sentence(cause)} ${phrase('It is taken as {seconds} s, so write {seconds}', { seconds })}`,
    };
  // A value that was valid keeps its meaning, because someone may have meant it.
  const ms = timeout * 1000;
  if (timeout % 1000 !== 0) return { ms };
  const hours = (timeout / HOUR).toFixed(1);
  return {
    ms,
    warning: words`${sentence(cause)} ${phrase('It means {hours} hours, so write {seconds} for {seconds} s', { hours, seconds })}`,
  };
}
