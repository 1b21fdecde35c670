// Supplies the servers' configurations: their entries, with the user's choices and consent applied.
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import type { Configuration, ServerConfig } from '../../mcp/config/server-config.ts';
import type { Server } from '../../mcp/server.ts';
import { rootsAmong } from '../../base/folders.ts';
import type { Source } from '../../mcp/servers.ts';
import { FileStore } from '../storage/file-store.ts';
import { accessOf } from '../permissions/access.ts';
import { isPermission, permissionsOf, type Choice } from '../permissions/choices.ts';
import { consentTo, giveConsent } from '../permissions/consent.ts';
import { holderOf } from '../permissions/fingerprint.ts';
import type { Ledger } from '../permissions/ledger.ts';
import { chosenRoots } from '../permissions/roots.ts';
import type { Store } from '../storage/store.ts';
import { keepIdentity } from './identities.ts';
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
  ledger: Ledger;
  workspaceState: Pick<Store, 'get'>;
  globalState: Pick<Store, 'get'>;
  readServers: () => Promise<Configuration>;
  announce: (server: string, text: string) => void;
}

export function serverSource(context: Context): Source {
  const { workspace, storage, dialogs, ledger } = context;
  const identities = new FileStore(path.join(storage.servers, 'identities.v1'));
  const fingerprints = new Map<string, string>();

  /** Tells the user when an edit of an entry has left its grants or its private home behind. */
  function identified(entry: ServerConfig): ServerConfig {
    const { name } = entry;
    const { identity, replaced } = keepIdentity(identities, entry);
    const [before, now] = [fingerprints.get(name), holderOf(entry).fingerprint];
    fingerprints.set(name, now);
    const leavesGrants = (choice: Choice): boolean =>
      isPermission(choice) &&
      choice.type !== 'consent' &&
      choice.server === name &&
      choice.fingerprint !== now &&
      (replaced !== undefined || choice.fingerprint === before);
    if (replaced !== undefined && fs.existsSync(path.join(storage.servers, replaced, 'home')))
      context.announce(
        name,
        phrase(
          '"{name}" now leads to another program, which does not get the grants or the private home of the earlier one. Nothing is deleted: change the entry back to have them again.',
          { name },
        ),
      );
    else if (ledger.inAllChats().some(leavesGrants))
      context.announce(
        name,
        phrase(
          'The entry of "{name}" has changed, so your grants for it do not apply. Change it back to have them again.',
          { name },
        ),
      );
    return { ...entry, identity };
  }

  function withChoices(config: ServerConfig, choices: readonly Choice[]): ServerConfig {
    const holder = holderOf(config);
    const isWidened = permissionsOf(choices, 'access', holder).length > 0;
    const notes = isWidened ? config.restrictions.unenforced : config.notes;
    const damage = phrase(
      'One of your stored choices is damaged, so it has the least access. Lift that in Review Grants.',
    );
    return {
      ...config,
      access: accessOf(choices, holder, config.declared),
      notes: choices.some(({ type }) => type === 'damaged') ? [...notes, damage] : notes,
    };
  }

  return {
    async read() {
      const { servers: entries, ...rest } = await context.readServers();
      storage.record(workspace.folders().map((folder) => folder.path));
      const servers = entries.map(identified);
      (await import('../storage/migrations/migrate.ts')).migrate(context, servers);
      const choices = ledger.here();
      return { servers: servers.map((config) => withChoices(config, choices)), ...rest };
    },
    roots: (name) => rootsAmong(workspace.folders(), chosenRoots(ledger, name)),
    async consent(server) {
      const { name, proposal } = server.config;
      if (!proposal) return 'start';
      if (!workspace.trusted()) return 'untrusted';
      const earlier = consentTo(ledger.here(), name, proposal);
      if (earlier === 'given') return 'start';
      const answer = await dialogs.consent(server, earlier === 'changed');
      if (answer === 'start') giveConsent(ledger, name, proposal);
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
  ledger: Ledger,
): ServerDialogs['acceptUnconfined'] {
  const oneAtATime = pLimit(1);
  const ask = async (server: ServerConfig, why: string): Promise<boolean> => {
    const holder = holderOf(server);
    if (permissionsOf(ledger.here(), 'unconfined', holder).length > 0) return true;
    const accepted = await dialogs.acceptUnconfined(server, why);
    if (accepted) ledger.grant({ type: 'unconfined', ...holder });
    return accepted;
  };
  return (server, why) => oneAtATime(ask, server, why);
}
