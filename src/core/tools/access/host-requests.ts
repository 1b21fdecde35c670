// The user's side of the network filter: the card that asks about a host.
import type { Requester } from '../../../sandbox/network/approvals.ts';
import { isOwnAddress } from '../../../sandbox/network/dial.ts';
import { formatTarget, matchesHost, type Target } from '../../../sandbox/network/hosts.ts';
import { isInward } from '../../../sandbox/network/judge-host.ts';
import type { Chat } from '../../chat/chat.ts';
import type { FlowDanger } from '../../chat/reasons.ts';
import { redactDanger } from '../../chat/redact-event.ts';
import { permissionsOf, type Holder } from '../../permissions/choices.ts';
import type { Ledger } from '../../permissions/ledger.ts';

export interface HostAsker extends Holder {
  ledger: Ledger;
  /** Returns the chat whose grants apply, and which shows the card. */
  chat: () => Chat;
  /** The call's id and its tool's name. They are absent outside a call. */
  call?: string;
  tool?: string;
  dangerOfHost?: (host: string) => FlowDanger | undefined;
}

export function grantedHosts(ledger: Ledger, chat: Chat, holder: Holder): string[] {
  return permissionsOf(ledger.here(chat.log.id), 'host', holder).map(({ host }) => host);
}

export function hostRequester(asker: HostAsker, onContact: Requester['onContact']): Requester {
  const { ledger, server, fingerprint, call, tool } = asker;
  const granted = (): string[] => grantedHosts(ledger, asker.chat(), asker);

  const doubts = ({ host }: Target): boolean => asker.dangerOfHost?.(host) !== undefined;

  async function ask(target: Target, signal: AbortSignal): Promise<boolean> {
    const [chat, host] = [asker.chat(), formatTarget(target)];
    const danger = asker.dangerOfHost?.(target.host);
    const needless = new AbortController();
    const stopWatching = ledger.onAdded(
      () =>
        granted().some((pattern) => matchesHost(pattern, target)) &&
        !doubts(target) &&
        needless.abort(),
    );
    try {
      const answer = await chat.ask(
        {
          type: 'host',
          server,
          host: chat.redact(host),
          inward: isInward(target.host) || isOwnAddress(target.host),
          ...(danger && { danger: redactDanger(danger, chat.redact) }),
          call,
          tool,
        },
        AbortSignal.any([signal, needless.signal]),
      );
      if (answer.type === 'deny') return false;
      const where = answer.scope === 'chat' ? chat.log.id : undefined;
      if (!answer.scope) return true;
      if (!granted().includes(host))
        ledger.grant({ type: 'host', server, fingerprint, host }, where);
      if (danger)
        ledger.grant({ type: 'destination', server, fingerprint, destination: target.host }, where);
      return true;
    } catch {
      return needless.signal.aborted;
    } finally {
      stopWatching();
    }
  }
  return { granted, doubts, ask, onContact };
}
