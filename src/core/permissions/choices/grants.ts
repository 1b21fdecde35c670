// Stores grants, the permissions that Rootbound remembers. This is a stored format: see
// docs/architecture.md before changing it.
import { randomUUID } from 'node:crypto';
import * as z from 'zod/mini';
import { accessShape, type Access } from '../../../sandbox/access.ts';
import type { Store } from '../../storage/store.ts';

const KEY = 'grants.v1';

const holder = z.object({
  id: z.string(),
  server: z.string(),
  /** The server's identity, so that another program under the same name does not get the grant. */
  identity: z.string(),
  /** Absent when the grant holds in the whole workspace. */
  chat: z.optional(z.string()),
});

const grant = z.discriminatedUnion('type', [
  z.extend(holder, {
    type: z.literal('sampling'),
    tokens: z.number(),
    perMinute: z.number(),
    spent: z.number(),
  }),
  z.extend(holder, { type: z.literal('tool'), tool: z.string() }),
  /** This covers the `tools` that a pinned server had at the time, and every tool of any other. */
  z.extend(holder, { type: z.literal('server'), tools: z.optional(z.array(z.string())) }),
  /** This lets the commands that begin with these words run. */
  z.extend(holder, { type: z.literal('command'), prefix: z.string() }),
  z.extend(holder, { type: z.literal('host'), host: z.string() }),
  /** This adds one path, or writes to git, to the access. */
  z.extend(holder, {
    type: z.literal('reach'),
    kind: z.enum(['read', 'write', 'git']),
    path: z.string(),
  }),
  /** `declared` is the access that the entry gave when the user chose `access`. */
  z.extend(holder, {
    type: z.literal('access'),
    access: accessShape,
    declared: z.optional(accessShape),
  }),
  /** These let a server start when it cannot be confined, and change its tools without review. */
  z.extend(holder, { type: z.literal('unconfined') }),
  z.extend(holder, { type: z.literal('unpinned') }),
]);

export type Grant = z.infer<typeof grant>;
export type GrantOf<Type extends Grant['type']> = Extract<Grant, { type: Type }>;
type Unsaved<Kind> = Kind extends Grant ? Omit<Kind, 'id'> : never;

export class Grants {
  private readonly listeners = new Set<() => void>();

  constructor(private readonly store: Store) {}

  /** Calls the listener whenever a grant is added, until the returned function is called. */
  onAdded(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /**
   * Returns the grants that apply in this chat, the latest first. Without a chat, it returns only
   * those for the whole workspace.
   */
  forChat(chat?: string): Grant[] {
    return this.all()
      .filter((grant) => (grant.chat ?? chat) === chat)
      .reverse();
  }

  /** Returns a server's grants of one type that apply in this chat. */
  of<Type extends Grant['type']>(type: Type, identity: string, chat?: string): GrantOf<Type>[] {
    return this.forChat(chat).filter(
      (grant): grant is GrantOf<Type> => grant.type === type && grant.identity === identity,
    );
  }

  /** Returns the access with the paths that the user has granted, one at a time, added to it. */
  widen(access: Access, identity: string): Access {
    return this.of('reach', identity).reduce(
      (wider, { kind, path }) =>
        kind === 'git'
          ? { ...wider, git: true }
          : { ...wider, [kind]: [...new Set([...wider[kind], path])] },
      access,
    );
  }

  add<Kind extends Unsaved<Grant>>(unsaved: Kind): Kind & { id: string } {
    const added = { ...unsaved, id: randomUUID() };
    this.save([...this.stored(), added]);
    for (const listener of [...this.listeners]) listener();
    return added;
  }

  revoke(...ids: string[]): void {
    this.save(this.stored().filter(({ id }) => !ids.includes(id)));
  }

  /** Revokes the grants that cover these tools, in the workspace and in every chat. */
  revokeTools(identity: string, tools: readonly string[]): void {
    this.revoke(
      ...this.all().flatMap((grant) =>
        grant.identity === identity &&
        (grant.type === 'tool'
          ? tools.includes(grant.tool)
          : grant.type === 'server' && tools.length > 0)
          ? [grant.id]
          : [],
      ),
    );
  }

  /** Names the tools in those grants for a whole server that do not name them yet. */
  limitToTools(identity: string, tools: readonly string[]): void {
    const open = this.all()
      .filter((grant) => grant.type === 'server' && grant.identity === identity && !grant.tools)
      .map(({ id }) => id);
    if (open.length > 0)
      this.save(
        this.stored().map((entry) => (open.includes(entry.id) ? { ...entry, tools } : entry)),
      );
  }

  spend(id: string, tokens: number): void {
    this.save(
      this.stored().map((entry) =>
        entry.id === id ? { ...entry, spent: Number(entry.spent) + tokens } : entry,
      ),
    );
  }

  /** Returns the grants of the workspace and of every chat. */
  all(): Grant[] {
    return this.stored().flatMap((entry) => grant.safeParse(entry).data ?? []);
  }

  /**
   * Parses the entries loosely, so that what a later release has stored is written back unchanged.
   */
  private stored(): { id: string; spent?: unknown }[] {
    return z.catch(z.array(z.looseObject({ id: z.string() })), []).parse(this.store.get(KEY));
  }

  private save(entries: object[]): void {
    void this.store.update(KEY, entries);
  }
}
