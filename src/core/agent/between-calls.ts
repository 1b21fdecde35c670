// Shows in the open chat what a server does outside any call.
import { causeIn } from '../../base/errors/errors.ts';
import type { ServerConfig } from '../../mcp/config/server-config.ts';
import type { HeldChange } from '../../sandbox/broker/mailbox.ts';
import type { Requester } from '../../sandbox/network/approvals.ts';
import type { Chat } from '../chat/chat.ts';
import { holderOf } from '../permissions/fingerprint.ts';
import { hostRequester } from '../tools/access/host-requests.ts';
import { logHeld, type HeldContext } from '../tools/receipts/held.ts';
import type { Environment } from './environment.ts';
import type { OpenChats } from './open-chats.ts';
import { phrase } from '../../base/l10n/phrase.ts';

/** The chat names this many of the hosts that one run of a server uses outside its calls. */
const MAX_TOLD_HOSTS = 20;

export function idleRequester(
  config: ServerConfig,
  { ledger }: Pick<Environment, 'ledger'>,
  openChats: OpenChats,
): Requester {
  const { name: server } = config;
  const told = new Set<string>();
  const chat = (): Chat => openChats.agent.chat;
  return hostRequester({ ledger, chat, ...holderOf(config) }, ({ host, outcome }) => {
    if (outcome === 'unreachable' || told.has(outcome + host) || told.size >= MAX_TOLD_HOSTS)
      return;
    told.add(outcome + host);
    const text =
      outcome === 'refused'
        ? phrase('Outside any call, "{server}" was refused {host}.', { server, host })
        : phrase('Outside any call, "{server}" contacted {host}.', { server, host });
    openChats.announce({ text, server, ...(outcome === 'refused' && { remedy: 'access' }) });
  });
}

/** Never rejects. */
export async function showHeld(
  server: string,
  changes: HeldChange[],
  context: HeldContext,
  openChats: OpenChats,
): Promise<void> {
  if (changes.length === 0) return;
  await logHeld(openChats.agent.chat, { server }, changes, context).catch((error: unknown) =>
    openChats.announce({ text: causeIn(error), server }),
  );
}
