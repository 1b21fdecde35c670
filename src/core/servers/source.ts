// Supplies the servers' configurations: their entries, with the user's choices and consent applied.
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import type { Configuration, ServerConfig } from '../../mcp/config/server-config.ts';
import type { Server } from '../../mcp/server.ts';
import { rootsAmong } from '../../base/folders.ts';
import type { Source } from '../../mcp/servers.ts';
import type { AccessChoices } from '../permissions/choices/access.ts';
import type { Consents } from '../permissions/choices/consents.ts';
import { FileStore } from '../storage/file-store.ts';
import type { Grants } from '../permissions/choices/grants.ts';
import { keepIdentity } from '../permissions/choices/identities.ts';
import type { ToolPreferences } from '../permissions/choices/tool-preferences.ts';
import type { RootChoices } from '../permissions/choices/roots.ts';
import type { Storage } from '../storage/storage.ts';
import type { Workspace } from '../tools/files/workspace.ts';
import { phrase } from '../../base/l10n/translate.ts';

export interface ServerDialogs {
  /** `again` means that the user has changed the server's access, and is to be asked once more. */
  consent(server: Server, changed: boolean): Promise<'start' | 'declined' | 'again'>;
  acceptUnconfined(server: ServerConfig, why: string): Promise<boolean>;
}

interface Context {
  workspace: Workspace;
  storage: Storage;
  dialogs: ServerDialogs;
  grants: Grants;
  consents: Consents;
  roots: RootChoices;
  preferences: ToolPreferences;
  access: AccessChoices;
  readServers: () => Promise<Configuration>;
  announce: (server: string, text: string) => void;
}

export function serverSource(context: Context): Source {
  const { workspace, storage, dialogs, grants, consents, roots, preferences, access } = context;
  const identities = new FileStore(path.join(storage.servers, 'identities.v1'));

  function withChoices(entry: ServerConfig): ServerConfig {
    const { name } = entry;
    const { identity, replaced } = keepIdentity(identities, entry);
    const left = replaced === undefined ? undefined : savedStateOf(replaced);
    if (left) {
      context.announce(
        name,
        phrase(
          '"{name}" now leads to another program, which does not get {clause} of the earlier one. Nothing is deleted: change the entry back to have that again.',
          { name, clause: left },
        ),
      );
    }
    roots.syncScopes(name);
    preferences.syncScopes(name);
    access.syncScopes(entry);
    return access.applyTo({ ...entry, identity });
  }

  function savedStateOf(identity: string): string | undefined {
    const hasGrants = grants.all().some((grant) => grant.identity === identity);
    const hasHome = fs.existsSync(path.join(storage.servers, identity, 'home'));
    if (hasGrants) return hasHome ? phrase('the grants or the private home') : phrase('the grants');
    return hasHome ? phrase('the private home') : undefined;
  }

  return {
    async read() {
      const { servers, ...rest } = await context.readServers();
      storage.record();
      return { servers: servers.map(withChoices), ...rest };
    },
    roots: (name) => rootsAmong(workspace.folders(), roots.of(name)),
    async consent(server) {
      const { name, proposal } = server.config;
      if (!proposal) return 'start';
      if (!workspace.trusted()) return 'untrusted';
      const earlier = consents.statusOf(name, proposal);
      const answer =
        earlier === 'given' ? 'start' : await dialogs.consent(server, earlier === 'changed');
      if (answer === 'start') consents.give(name, proposal);
      return answer;
    },
  };
}

/**
 * Asks whether a server may start unconfined. An acceptance is saved as a grant, and only one
 * dialog shows at a time.
 */
export function unconfinedConsent(
  dialogs: ServerDialogs,
  grants: Grants,
): ServerDialogs['acceptUnconfined'] {
  const oneAtATime = pLimit(1);
  const ask = async (server: ServerConfig, why: string): Promise<boolean> => {
    const { name, identity } = server;
    if (grants.of('unconfined', identity).length > 0) return true;
    const accepted = await dialogs.acceptUnconfined(server, why);
    if (accepted) grants.add({ type: 'unconfined', server: name, identity });
    return accepted;
  };
  return (server, why) => oneAtATime(ask, server, why);
}
