// Builds all of the product that does not depend on the editor. The extension, the tests and the
// benchmarks all use it.
import { withUserAgent } from '../base/http-fetch.ts';
import type { EditorSource } from '../mcp/config/find-inputs.ts';
import type { Configuration } from '../mcp/config/server-config.ts';
import type { Host, Vault } from '../mcp/host.ts';
import type { Machine } from '../sandbox/machine.ts';
import { Servers } from '../mcp/servers.ts';
import { OpenChats } from './agent/open-chats.ts';
import type { RequestDialogs } from './agent/server-questions.ts';
import { clientFeatures } from './agent/server-requests.ts';
import type { Settings, Environment } from './agent/environment.ts';
import type { Changes } from './changes/changes.ts';
import { MessageDraft } from './chat/draft.ts';
import { AccessChoices } from './permissions/choices/access.ts';
import { Consents } from './permissions/choices/consents.ts';
import { FileStore } from './storage/file-store.ts';
import { Grants } from './permissions/choices/grants.ts';
import { ToolPreferences } from './permissions/choices/tool-preferences.ts';
import type { Store } from './storage/store.ts';
import { Pins } from './permissions/choices/pins.ts';
import { RootChoices } from './permissions/choices/roots.ts';
import { Scopes } from './permissions/choices/scopes.ts';
import { Secrets } from './secrets/secrets.ts';
import { Models, type ModelHost } from './models/models.ts';
import { serverSource, unconfinedConsent, type ServerDialogs } from './servers/source.ts';
import { Storage, type WorkspaceUris } from './storage/storage.ts';
import type { Workspace } from './tools/files/workspace.ts';
import { Stops } from './permissions/choices/stops.ts';
import { phrase } from '../base/l10n/translate.ts';

/** Everything that the core asks the user outside the chat. */
export interface Dialogs extends RequestDialogs, ServerDialogs, Pick<Host, 'input' | 'browser'> {}

/** What the core needs from the editor, or from a test that stands in for it. */
export interface Platform {
  version: string;
  workspace: Workspace;
  workspaceUris: () => WorkspaceUris;
  globalStorage: string;
  workspaceState: Store;
  globalState: Store;
  vault: Vault;
  system: Pick<Machine, 'platform' | 'home' | 'env' | 'brokerScript'>;
  modelHost: ModelHost;
  dialogs: Dialogs;
  settings: () => Settings;
  readServers: () => Promise<Configuration>;
  /** Runs a command, or reads a setting of the user's or an extension's folder, for an entry. */
  lookUp: (source: EditorSource) => Promise<unknown>;
  /** Gets each line of a server's log, without its secrets. */
  log(server: string, line: string): void;
  /** Called when a server or the message that is being written has changed. */
  onChange: () => void;
}

export interface Core extends Environment {
  openChats: OpenChats;
  draft: MessageDraft;
  roots: RootChoices;
  access: AccessChoices;
  consents: Consents;
  /** Call this around each change that the user makes in the editor, so that no call is blamed. */
  noteUserEdit: (file: string, phase: 'before' | 'after') => Promise<void>;
  /** Marks running turns as interrupted, and ends every server. */
  close(): Promise<void>;
}

export function createCore(platform: Platform): Core {
  const { workspace, workspaceState, dialogs, modelHost, settings, onChange } = platform;
  const storage = new Storage(platform.globalStorage, platform.workspaceUris);
  const choices = new FileStore(storage.choices);
  const scopes = new Scopes(choices, workspaceState, () =>
    workspace.folders().map(({ path }) => path),
  );
  const grants = new Grants(workspaceState);
  const [roots, preferences] = [new RootChoices(scopes), new ToolPreferences(scopes)];
  const access = new AccessChoices(scopes, grants);
  const consents = new Consents(workspaceState);
  const pins = new Pins({ workspace: workspaceState, user: platform.globalState }, grants);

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
    openChats.announce({ text, server }, () => void choices.update(key, true));
  });
  const fetch = withUserAgent(modelHost.fetch, `Rootbound/${platform.version}`);
  const models = new Models({ ...modelHost, fetch, onKey: (key) => secrets.add(key) });
  let loadedChanges: Promise<Changes> | undefined;
  const changes = (): Promise<Changes> =>
    (loadedChanges ??= import('./changes/changes.ts').then(
      ({ Changes }) => new Changes(storage.changes, () => settings().undo),
    ));
  const machine: Omit<Machine, 'storage'> = {
    ...platform.system,
    folders: () => workspace.folders(),
    limits: () => settings().sandbox,
    editorServers: () => servers.editorServers,
  };
  const commandMachine = { ...machine, storage: storage.commands };
  const shared = {
    workspace,
    models,
    grants,
    pins,
    preferences,
    secrets,
    settings,
    changes,
    commandMachine,
  };

  const announce = (server: string, text: string): void => openChats.announce({ text, server });
  const servers: Servers = new Servers(
    {
      version: platform.version,
      features: clientFeatures(shared, dialogs, () => openChats),
      machine: { ...machine, storage: storage.servers },
      trusted: () => workspace.trusted(),
      vault: platform.vault,
      browser: dialogs.browser,
      async input(server, input, signal) {
        if (!input.source) return dialogs.input(server, input, signal);
        const { editorValue } = await import('./servers/editor-values.ts');
        return editorValue({ ...platform, consents, secrets }, server, input, signal);
      },
      acceptUnconfined: unconfinedConsent(dialogs, grants),
      secrets,
      stops: new Stops(scopes),
      fetch,
      log: (server, line) => platform.log(server, secrets.redact(line)),
    },
    serverSource({ ...platform, storage, grants, consents, roots, preferences, access, announce }),
    onChange,
  );

  const env = { ...shared, servers };
  const openChats: OpenChats = new OpenChats(storage, env);
  return {
    ...env,
    openChats,
    draft: new MessageDraft(storage.chats, secrets.redact, onChange),
    roots,
    access,
    consents,
    noteUserEdit: async (file, phase) => (await loadedChanges)?.recorder.noteUserEdit(file, phase),
    async close() {
      await Promise.allSettled([openChats.stopAll('interrupted'), servers.close()]);
      await (await loadedChanges)?.close();
    },
  };
}
