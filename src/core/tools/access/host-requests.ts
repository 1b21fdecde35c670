// The user's side of the network filter: the card that asks about a host.
import type { Requester } from '../../../sandbox/network/approvals.ts';
import { isOwnAddress } from '../../../sandbox/network/dial.ts';
import {
  formatTarget,
  isInward,
  matchesHost,
  type Target,
} from '../../../sandbox/network/hosts.ts';
import type { Chat } from '../../chat/chat.ts';
import type { Grants } from '../../permissions/choices/grants.ts';

export interface HostAsker {
  grants: Grants;
  /** Returns the chat whose grants apply, and which shows the card. */
  chat: () => Chat;
  server: string;
  identity: string;
  /** The call's id and its tool's name. They are absent outside a call. */
  call?: string;
  tool?: string;
}

export function hostRequester(asker: HostAsker, onContact: Requester['onContact']): Requester {
  const { grants, server, identity, call, tool } = asker;
  const granted = (): string[] =>
    grants.of('host', identity, asker.chat().log.id).map(({ host }) => host);

  async function ask(target: Target, signal: AbortSignal): Promise<boolean> {
    const [chat, host] = [asker.chat(), formatTarget(target)];
    const needless = new AbortController();
    const stopWatching = grants.onAdded(
      () => granted().some((pattern) => matchesHost(pattern, target)) && needless.abort(),
    );
    try {
      const answer = await chat.ask(
        {
          type: 'host',
          server,
          host: chat.redact(host),
          inward: isInward(target.host) || isOwnAddress(target.host),
          call,
          tool,
        },
        AbortSignal.any([signal, needless.signal]),
      );
      if (answer.type === 'deny') return false;
      const where = answer.scope === 'chat' ? chat.log.id : undefined;
      if (answer.scope) grants.add({ type: 'host', server, identity, host, chat: where });
      return true;
    } catch {
      return needless.signal.aborted;
    } finally {
      stopWatching();
    }
  }
  return { granted, ask, onContact };
}
