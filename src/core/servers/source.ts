// Supplies the servers' configurations: their entries, with the user's choices and consent applied.
import type { Configuration, ServerConfig } from '../../mcp/config/server-config.ts';
import type { Host } from '../../mcp/host.ts';
import { rootsAmong } from '../../base/folders.ts';
import type { Source } from '../../mcp/servers.ts';
import type { QuestionQueue } from '../chat/questions/question-queue.ts';
import { accessOf } from '../permissions/access.ts';
import { permissionsOf, type Choice } from '../permissions/choices.ts';
import { consentTo, giveConsent } from '../permissions/consent.ts';
import { holderOf } from '../permissions/fingerprint.ts';
import type { Ledger } from '../permissions/ledger.ts';
import { changedTools } from '../permissions/pins.ts';
import { chosenRoots } from '../permissions/roots.ts';
import { keepIdentity } from './identities.ts';
import type { Edit } from './left-behind.ts';
import type { Stored } from '../storage/migrations/choices.ts';
import type { Workspace } from '../tools/files/workspace.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';

interface Context extends Stored {
  workspace: Workspace;
  questions: QuestionQueue;
  readServers: () => Promise<Configuration>;
  announce: (server: string, text: Words) => void;
}

export function serverSource(context: Context): Source {
  const { workspace, storage, questions, ledger } = context;
  const fingerprints = new Map<string, string>();
  /** The entries of the last reading, with their identities. They need no look at the disk again. */
  let known = new Map<ServerConfig, ServerConfig>();

  /** Adds to `edits` if the entry has been seen before in another form. */
  function identified(entry: ServerConfig, edits: Edit[]): ServerConfig {
    const { name } = entry;
    const { identity, replaced } = keepIdentity(storage.servers, entry);
    const [before, now] = [fingerprints.get(name), holderOf(entry).fingerprint];
    fingerprints.set(name, now);
    if (replaced ?? before) edits.push({ name, replaced, before, now });
    return { ...entry, identity };
  }

  function withChoices(config: ServerConfig, choices: readonly Choice[]): ServerConfig {
    const holder = holderOf(config);
    const access = accessOf(choices, holder, config.declared);
    // Most entries have no choice to apply, and the same object is quick to compare.
    if (access === config.access) return config;
    const isWidened = permissionsOf(choices, 'access', holder).length > 0;
    const notes = isWidened ? config.restrictions.unenforced : config.notes;
    const damage = phrase(
      'One of your stored choices is damaged, so it has the least access. Lift that in Review Grants.',
    );
    return {
      ...config,
      access,
      notes: choices.some(({ type }) => type === 'damaged') ? [...notes, damage] : notes,
    };
  }

  return {
    async read() {
      const { servers: entries, ...rest } = await context.readServers();
      storage.record(workspace.folders().map((folder) => folder.path));
      const edits: Edit[] = [];
      const now = new Map(
        entries.map((entry) => [entry, known.get(entry) ?? identified(entry, edits)]),
      );
      for (const edit of edits)
        (await import('./left-behind.ts')).announceLeftBehind(edit, context);
      const servers = [...now.values()];
      const fresh = entries.flatMap((entry) => (known.has(entry) ? [] : (now.get(entry) ?? [])));
      (await import('../storage/migrations/migrate.ts')).migrate(context, fresh);
      known = now;
      const choices = ledger.here();
      const everyRoot = rootsAmong(workspace.folders(), undefined);
      return {
        ...rest,
        servers: servers.map((config) => withChoices(config, choices)),
        rootsOf(name) {
          const chosen = chosenRoots(ledger, name, choices);
          return chosen ? rootsAmong(workspace.folders(), chosen) : everyRoot;
        },
        hasConsent: ({ name, proposal }) =>
          !proposal || (workspace.trusted() && consentTo(choices, name, proposal) === 'given'),
        fitsPins: (config, listing) => changedTools(choices, { config, listing }).length === 0,
      };
    },
    async consent(server) {
      const { name, proposal } = server.config;
      if (!proposal) return 'start';
      if (!workspace.trusted()) return 'untrusted';
      const earlier = consentTo(ledger.here(), name, proposal);
      if (earlier === 'given') return 'start';
      return questions.askOnce(
        { type: 'consent', server, changed: earlier === 'changed' },
        {
          // An entry that changed while its question waited is not the one that would be shown.
          recall: () => (server.config.proposal?.digest === proposal.digest ? undefined : 'again'),
          remember(answer) {
            if (answer.type === 'deny') return 'declined';
            if (answer.again) return 'again';
            giveConsent(ledger, name, proposal);
            return 'start';
          },
        },
      );
    },
  };
}

/** Asks whether a server may start unconfined. An acceptance is saved as a grant. */
export function unconfinedConsent(
  questions: QuestionQueue,
  ledger: Ledger,
): Host['acceptUnconfined'] {
  return (server, why) =>
    questions.askOnce(
      { type: 'unconfined', server, why },
      {
        recall: () =>
          permissionsOf(ledger.here(), 'unconfined', holderOf(server)).length > 0 || undefined,
        remember({ type }) {
          if (type === 'deny') return false;
          ledger.grant({ type, ...holderOf(server) });
          return true;
        },
      },
    );
}
