// Builds all of the product that does not depend on the editor. The extension, the tests and the
// benchmarks all use it.
import { httpFetch, withUserAgent } from '../base/http-fetch.ts';
import type { EditorSource } from '../mcp/config/find-inputs.ts';
import type { Listing, Vault } from '../mcp/host.ts';
import type { EditorServer, Machine } from '../sandbox/machine.ts';
import { Servers } from '../mcp/servers.ts';
import { OpenChats } from './agent/open-chats.ts';
import { clientFeatures } from './agent/server-requests.ts';
import type { Environment } from './agent/environment.ts';
import type { Changes } from './changes/changes.ts';
import { MessageDraft } from './chat/draft.ts';
import type { FrontEnd } from './chat/questions/question.ts';
import { QuestionQueue } from './chat/questions/question-queue.ts';
import type { EditorStates } from './storage/migrations/choices.ts';
import { Ledger } from './permissions/ledger.ts';
import { pinNewTools } from './permissions/pins.ts';
import { stopsIn } from './permissions/switches.ts';
import { Secrets } from './secrets/secrets.ts';
import { Models, type ModelHost } from './models/models.ts';
import { Discovery, type DiscoveryHost } from './servers/discovery.ts';
import { serverSource, unconfinedConsent } from './servers/source.ts';
import { startQuestions } from './servers/start-questions.ts';
import type { CoreSettings } from './settings.ts';
import { Storage, type WorkspaceUris } from './storage/storage.ts';
import type { Workspace } from './tools/files/workspace.ts';
import { phrase, type Words } from '../base/l10n/phrase.ts';

/** What the core needs from the editor, or from a test that stands in for it. */
export interface Platform extends DiscoveryHost, EditorStates {
  version: string;
  workspace: Workspace;
  workspaceUris: () => WorkspaceUris;
  globalStorage: string;
  vault: Vault;
  system: Pick<Machine, 'platform' | 'home' | 'env' | 'brokerScript'>;
  editorModels: ModelHost['editorModels'];
  /** The workspace's files that the front end runs or obeys. Changes to them are held back. */
  ownFiles?: EditorServer[];
  /** Replaces the network, for models and remote servers alike. */
  fetch?: typeof fetch;
  frontEnd: FrontEnd;
  /** Returns the address at which the user's browser reaches this loopback address. */
  externalAddress: (address: string) => Promise<string>;
  settings: () => CoreSettings;
  /** Runs a command, or reads a setting of the user's or an extension's folder, for an entry. */
  lookUp: (source: EditorSource) => Promise<unknown>;
  /** Gets each line of a server's log, without its secrets. */
  log(server: string, line: string): void;
  /** Called when a server or the message that is being written has changed. */
  onChange: () => void;
}

export interface Core extends Environment {
  openChats: OpenChats;
  discovery: Discovery;
  draft: MessageDraft;
  /** Call this around each change that the user makes in the editor, so that no call is blamed. */
  noteUserEdit: (file: string, phase: 'before' | 'after') => Promise<void>;
  /** Marks running turns as interrupted, and ends every server. */
  close(): Promise<void>;
}

export function createCore(platform: Platform): Core {
  const { workspace, settings, onChange } = platform;
  const questions = new QuestionQueue(platform.frontEnd);
  const asking = startQuestions(questions, platform);
  const storage = new Storage(platform.globalStorage, platform.workspaceUris);
  const choices = storage.store('choices.v1');
  const ledger = new Ledger(storage.ledger, () =>
    storage.whereabouts(workspace.folders().map(({ path }) => path)),
  );

  const secrets = new Secrets((server, name, hidden) => {
    const key = JSON.stringify(['told.v1', server, name]);
    if (choices.get(key)) return;
    const text = hidden
      ? phrase(
          'The secret that "{server}" gets as {name} is an ordinary word or number, so it is hidden only in that server\'s own output.',
          { server, name },
        )
      : phrase(
          'The secret that "{server}" gets as {name} is too short to be hidden in that server\'s output.',
          { server, name },
        );
    openChats.announce({ text, server }, () => choices.update(key, true));
  });
  const fetch = withUserAgent(platform.fetch ?? httpFetch, `Rootbound/${platform.version}`);
  const models = new Models({ ...platform, fetch, onKey: (key) => secrets.add(key) });
  const discovery = new Discovery(platform);
  const readServers: Discovery['read'] = () => discovery.read();
  let loadedChanges: Promise<Changes> | undefined;
  const changes = (): Promise<Changes> =>
    (loadedChanges ??= import('./changes/changes.ts').then(
      ({ Changes }) => new Changes(storage.changes, () => settings().undo),
    ));
  const machine: Omit<Machine, 'storage'> = {
    ...platform.system,
    folders: () => workspace.folders(),
    limits: () => settings().sandbox,
    editorServers: () => servers.editorServers.concat(platform.ownFiles ?? []),
  };
  const commandMachine = { ...machine, storage: storage.commands };
  const shared = {
    workspace,
    models,
    ledger,
    secrets,
    questions,
    settings,
    changes,
    commandMachine,
  };

  const announce = (server: string, text: Words): void => openChats.announce({ text, server });
  const pinned = new WeakSet<Listing>();
  const servers: Servers = new Servers(
    {
      version: platform.version,
      features: clientFeatures(shared, () => openChats),
      machine: { ...machine, storage: storage.servers },
      trusted: () => workspace.trusted(),
      vault: platform.vault,
      browser: asking.browser,
      async input(server, input, signal) {
        if (!input.source) return asking.input(server, input, signal);
        const { editorValue } = await import('./servers/editor-values.ts');
        return editorValue({ ...platform, ledger, secrets }, server, input, signal);
      },
      acceptUnconfined: unconfinedConsent(questions, ledger),
      secrets,
      stops: stopsIn(ledger),
      readOnlyTools: () => settings().readOnlyTools,
      fetch,
      log: (server, line) => platform.log(server, secrets.redact(line)),
    },
    serverSource({ ...platform, readServers, questions, storage, ledger, announce }),
    () => {
      const fresh = servers.all.filter(({ listing }) => listing && !pinned.has(listing));
      pinNewTools(ledger, fresh);
      for (const { listing } of fresh) if (listing) pinned.add(listing);
      onChange();
    },
  );

  const env = { ...shared, servers };
  const openChats: OpenChats = new OpenChats(storage, env);
  return {
    ...env,
    openChats,
    discovery,
    draft: new MessageDraft(storage.chats, secrets.redact, onChange),
    noteUserEdit: async (file, phase) => (await loadedChanges)?.recorder.noteUserEdit(file, phase),
    async close() {
      await Promise.allSettled([openChats.close(), servers.close()]);
      await (await loadedChanges)?.close();
    },
  };
}
