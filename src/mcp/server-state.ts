// The states of a server, and what follows from a state alone.
import { isDeepStrictEqual } from 'node:util';
import type { Words } from '../base/l10n/phrase.ts';
import type { ServerConfig } from './config/server-config.ts';
import type { Declined } from './host.ts';
import type { Run } from './run.ts';

export type Withheld = 'declined' | 'stopped' | Declined['why'];

/**
 *     idle -> starting -> ready -> recovering -> starting …
 *       |        |-> failed            `-> failed
 *       `--------`-> withheld          any -> idle, removed
 *
 *     idle, ready -> standby -> starting
 *
 * A server on standby has no process. Its cached lists are offered, and their first use starts it.
 */
export type ServerState =
  | { type: 'idle' }
  | { type: 'standby'; signedIn: boolean }
  | { type: 'withheld'; why: Withheld }
  | { type: 'starting'; cancel: AbortController; settled: Promise<void> }
  | { type: 'ready'; run: Run }
  | { type: 'recovering'; message: Words; timer: NodeJS.Timeout }
  | { type: 'failed'; message: Words; retry: boolean }
  | { type: 'removed' };

export function isActive({ type }: ServerState): boolean {
  return ['starting', 'ready', 'recovering'].includes(type);
}

export function isStartable(state: ServerState): boolean {
  return state.type === 'failed'
    ? state.retry
    : ['idle', 'standby', 'recovering'].includes(state.type);
}

/**
 * An edit lets a failed server be tried again. A declined or signed-out server stays so, unless
 * its launch or its proposal has changed.
 */
export function outlastsEdit(
  state: ServerState,
  before: ServerConfig,
  after: ServerConfig,
): boolean {
  return (
    state.type === 'withheld' &&
    ['declined', 'signed-out'].includes(state.why) &&
    isDeepStrictEqual([before.launch, before.proposal], [after.launch, after.proposal])
  );
}
