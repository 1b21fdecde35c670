// Brings the choices of both earlier releases into the ledger, from the editor's two states and from
// `choices.v1`. A permission needs its server's fingerprint, so each server's turn comes when its
// entry is first read. The old values stay as they are, and `done` says which have been taken.
import * as z from 'zod/mini';
import { BUILT_IN_SERVER, type ServerConfig } from '../../../mcp/config/server-config.ts';
import {
  accessChangeShape,
  accessShape,
  type Access,
  type AccessChange,
} from '../../../sandbox/access.ts';
import { accessOf, narrowed } from '../../permissions/access.ts';
import { changeBetween } from '../../permissions/choose-access.ts';
import { choicesOf, type Restriction } from '../../permissions/choices.ts';
import { BUILT_IN, holderOf } from '../../permissions/fingerprint.ts';
import type { Ledger, NewChoice } from '../../permissions/ledger.ts';
import { pinOf } from '../../permissions/pins.ts';
import type { FileStore } from '../file-store.ts';
import type { Storage } from '../storage.ts';
import { isConsentTo } from './consent.ts';

/** Earlier releases kept choices in the editor's two states, which only the migration reads. */
export type EditorStates = Record<'workspaceState' | 'globalState', Pick<FileStore, 'get'>>;

export type Stored = EditorStates & { storage: Storage; ledger: Ledger };

/** These times keep the old records in their order, and before every new one. */
const AT = { everywhere: 1, folder: 2, permission: 3 };

const texts = z.catch(z.array(z.string()), []);
const paths = z.catch(z.union([z.literal('all'), z.array(z.string())]), []);
const definitions = z.catch(z.array(z.looseObject({ name: z.string() })), []);
const limits = z.catch(
  z.extend(accessChangeShape, { withoutRead: z.optional(texts), withoutWrite: z.optional(texts) }),
  { confined: true, workspace: 'none', network: false },
);
const grant = z.object({
  id: z.string(),
  type: z.string(),
  server: z.string(),
  identity: z.string(),
  ...z.partial(
    z.object({
      ...{ chat: z.string(), tool: z.string(), tools: texts, prefix: z.string(), host: z.string() },
      ...{ kind: z.enum(['read', 'write', 'git']), path: z.string() },
      ...{ access: accessShape, declared: accessShape },
      ...{ tokens: z.number(), perMinute: z.number(), spent: z.number() },
    }),
  ).shape,
});
type Grant = z.infer<typeof grant>;

export function migrateChoices(old: Stored, servers: ServerConfig[]): void {
  const migration = new Migration(old);
  const stored = z.catch(z.array(z.unknown()), []).parse(old.workspaceState.get('grants.v1'));
  const grants = stored.flatMap((each) => grant.safeParse(each).data ?? []);
  for (const config of servers) {
    const access = grants.findLast((each) => each.server === config.name && each.access);
    migration.restrictions(config, access);
    migration.pinsAndConsent(config);
  }
  // A grant for a program that no entry has now waits, in case its entry comes back.
  for (const each of grants) {
    const config = servers.find(({ identity }) => identity === each.identity);
    if (config ?? each.identity === BUILT_IN_SERVER) migration.grant(each, config);
  }
}

class Migration {
  private readonly ledger: Ledger;
  private readonly workspace: string;

  constructor(private readonly old: Stored) {
    this.ledger = old.ledger;
    this.workspace = old.ledger.whereabouts().workspace;
  }

  restrictions({ name: server, declared }: ServerConfig, chosen: Grant | undefined): void {
    const { storage, workspaceState } = this.old;
    const files = storage.store('choices.v1');
    const { open } = this.ledger.whereabouts();
    const removedBy = (value: unknown): AccessChange => {
      const { withoutRead: read, withoutWrite: write, ...switches } = limits.parse(value);
      return { ...switches, read, write };
    };
    const kinds: Record<string, (value: unknown) => object | false> = {
      limits: (value) =>
        JSON.stringify(value) !== '{}' && { type: 'limit', removed: removedBy(value) },
      roots: (value) => ({ type: 'roots', paths: paths.parse(value) }),
      'no-roots': () => ({ type: 'roots', paths: [] }),
      off: (value) => texts.parse(value).length > 0 && { type: 'off', tools: value },
      favourite: (value) => texts.parse(value).length > 0 && { type: 'favourite', tools: value },
      stopped: (value) => value === true && { type: 'stopped' },
    };
    const exceptions = files.get(`no-roots.v1:${server}`);
    for (const [kind, convert] of Object.entries(kinds)) {
      const key = `${kind}.v1:${server}`;
      const take = (value: unknown, scope: Restriction['scope']): void =>
        this.once([key, scope], value, () => {
          const fields = convert(value);
          const at = scope === 'everywhere' ? AT.everywhere : AT.folder;
          if (fields) this.ledger.add({ ...fields, server, scope } as NewChoice, at);
        });
      take(files.get(key), 'everywhere');
      const kept = open.map((folder) => files.get(JSON.stringify([key, folder])));
      // The first release kept these in the workspace's state, and a limit only within its grant.
      const inState = kept.every((value) => value === undefined)
        ? (workspaceState.get(key) ?? (kind === 'limits' ? limitsIn(chosen, declared) : undefined))
        : undefined;
      for (const [at, folder] of open.entries())
        if (
          kind !== 'roots' ||
          exceptions === undefined ||
          texts.parse(exceptions).includes(folder)
        )
          take(kept[at] === undefined ? inState : kept[at], { folder });
    }
  }

  pinsAndConsent({ name: server, proposal }: ServerConfig): void {
    const { ledger, workspace, old } = this;
    const scope = proposal ? { workspace } : 'everywhere';
    const pins = (proposal ? old.workspaceState : old.globalState).get(`pins.v1:${server}`);
    this.once(['pins', server, scope], pins, () =>
      ledger.add({ type: 'pins', server, scope, definitions: definitions.parse(pins) }, AT.folder),
    );
    const consent = old.workspaceState.get(`consent.v1:${server}`);
    if (!proposal) return;
    this.once(['consent', server, workspace], consent, () => {
      if (choicesOf(ledger.here(), 'consent', server).length > 0) return;
      const fingerprint = isConsentTo(proposal.terms, consent) ? proposal.digest : String(consent);
      ledger.add({ type: 'consent', server, scope: { workspace }, fingerprint }, AT.permission);
    });
  }

  grant(old: Grant, config: ServerConfig | undefined): void {
    this.once(['grant', old.id], old, () => {
      const fields = this.fieldsOf(old, config);
      if (!fields) return;
      const holder = config ? holderOf(config) : BUILT_IN;
      const scope = { workspace: this.workspace, chat: old.chat };
      const added = this.ledger.add({ ...fields, ...holder, scope } as NewChoice, AT.permission);
      if (old.spent) this.ledger.spend(added, old.spent);
    });
  }

  private fieldsOf(old: Grant, config: ServerConfig | undefined): object | undefined {
    const { type, tool, prefix, host, kind, path, tokens, perMinute } = old;
    if (type === 'tool' || type === 'server') {
      // An old grant names no definition, so it is for the one that was pinned last back then.
      const state = config?.proposal ? this.old.workspaceState : this.old.globalState;
      const pinned = definitions.parse(config && state.get(`pins.v1:${config.name}`));
      const names = tool ? [tool] : (old.tools ?? pinned.map(({ name }) => name));
      const pins = names.map((name) => {
        const definition = pinned.find((each) => each.name === name);
        return [name, definition ? pinOf(definition) : ''] as const;
      });
      return { type: 'tools', pins: Object.fromEntries(pins), all: type === 'server' };
    }
    if (type === 'reach')
      return { type: 'access', added: kind === 'git' ? { git: true } : { [kind ?? '']: [path] } };
    if (type !== 'access') return { type, prefix, host, tokens, perMinute };
    if (!config || !old.access) return undefined;

    // The first release did not store the entry's access. In both, the network was on by default,
    // so a choice that left it on was no choice.
    const before = old.declared ?? config.declared;
    const wasDefault =
      config.declared.network === 'ask' && (old.declared?.network ?? true) === true;
    const asking = (access: Access): Access =>
      wasDefault && access.network === true ? { ...access, network: 'ask' } : access;
    const declared = asking(before);
    const oldLimits = choicesOf(this.ledger.here(), 'limit', config.name).filter(
      ({ at }) => at < AT.permission,
    );
    const chosen = oldLimits.reduce((access, { removed }) => narrowed(access, removed), old.access);
    const { added } = changeBetween(
      accessOf(oldLimits, holderOf(config), declared),
      asking(chosen),
    );
    return added && { type, added, declared };
  }

  private once(name: unknown[], value: unknown, migrate: () => unknown): void {
    if (value === undefined) return;
    const key = JSON.stringify(name);
    const done = this.old.storage.store('migrated.v1');
    if (done.get(key) !== undefined) return;
    migrate();
    done.update(key, true);
  }
}

function limitsIn(chosen: Grant | undefined, declared: ServerConfig['declared']): unknown {
  const removed = chosen?.access && changeBetween(declared, chosen.access).removed;
  return removed && { ...removed, withoutRead: removed.read, withoutWrite: removed.write };
}
