// What the user does in the editor's commands and views, for tests that have no editor.
import { chooseAccess } from '../../src/core/permissions/choose-access.ts';
import { isPermission } from '../../src/core/permissions/choices.ts';
import { acceptTools, changedTools } from '../../src/core/permissions/pins.ts';
import { forgetServer } from '../../src/core/servers/stored-data.ts';
import { withdraw } from '../../src/core/servers/withdraw.ts';
import type { Access } from '../../src/sandbox/access.ts';
import type { Host } from './host.ts';

/** The permissions that Review Grants lists in the open chat. */
export function permissionsIn(host: Host) {
  return host.ledger.here(host.agent.chat.log.id).filter(isPermission);
}

export function revokeAll(host: Host) {
  return withdraw(host, permissionsIn(host));
}

export async function changeAccess(host: Host, change: Partial<Access>) {
  await host.servers.refresh();
  const { config } = host.servers.named('s')!;
  chooseAccess(host.ledger, config, { ...config.access, ...change });
  await host.servers.refresh();
}

export function acceptChanges(host: Host, name = 's') {
  const server = host.servers.named(name)!;
  const changed = changedTools(host.ledger.here(), server).map(({ current }) => current);
  acceptTools(host.ledger, server.config, changed);
}

/** Remove Server, with nothing ticked. */
export function removeServer(host: Host) {
  return forgetServer(host.servers.named('s')!, host.ledger, []);
}
