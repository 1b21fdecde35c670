import { isJsonObject } from '../../../base/json.ts';
import { DAY, HOUR } from '../timeout.ts';

/** Converts the time-out of an entry that was written for another host. */
export function withTimeoutInSeconds<Entry>(entry: Entry): Entry {
  const timeout = Number(isJsonObject(entry) && entry.timeout);
  const isMilliseconds = timeout > DAY || (timeout > HOUR && timeout % 500 === 0);
  return isMilliseconds ? { ...entry, timeout: timeout / 1000 } : entry;
}
