// Standing approvals. This is a stored format: see docs/architecture.md before changing it.
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Memory } from './memory.ts';

const KEY = 'grants.v1';

const holder = z.object({
  id: z.string(),
  server: z.string(),
  /** Of the server's configuration: another program under the same name gets nothing. */
  identity: z.string(),
  /** Absent when the grant holds in the whole workspace. */
  chat: z.string().optional(),
});

const grant = z.discriminatedUnion('type', [
  holder.extend({
    type: z.literal('sampling'),
    tokens: z.number(),
    perMinute: z.number(),
    spent: z.number(),
  }),
]);

export type Grant = z.infer<typeof grant>;
export type GrantOf<Type extends Grant['type']> = Extract<Grant, { type: Type }>;
type Unsaved<Kind> = Kind extends Grant ? Omit<Kind, 'id'> : never;

export class Grants {
  constructor(private readonly memory: Memory) {}

  /** Those that hold in this chat, the latest first. */
  in(chat: string): Grant[] {
    const all = this.stored().flatMap((entry) => grant.safeParse(entry).data ?? []);
    return all.filter((grant) => (grant.chat ?? chat) === chat).reverse();
  }

  /** Those of one type that a server has in this chat. */
  of<Type extends Grant['type']>(type: Type, identity: string, chat: string): GrantOf<Type>[] {
    return this.in(chat).filter(
      (grant): grant is GrantOf<Type> => grant.type === type && grant.identity === identity,
    );
  }

  add<Kind extends Unsaved<Grant>>(unsaved: Kind): Kind & { id: string } {
    const added = { ...unsaved, id: randomUUID() };
    this.save([...this.stored(), added]);
    return added;
  }

  revoke(...ids: string[]): void {
    this.save(this.stored().filter(({ id }) => !ids.includes(id)));
  }

  spend(id: string, tokens: number): void {
    this.save(
      this.stored().map((entry) =>
        entry.id === id ? { ...entry, spent: Number(entry.spent) + tokens } : entry,
      ),
    );
  }

  /** Loosely, so that what a later release has stored is written back as it was. */
  private stored(): { id: string; spent?: unknown }[] {
    return z
      .array(z.looseObject({ id: z.string() }))
      .catch([])
      .parse(this.memory.get(KEY));
  }

  private save(entries: object[]): void {
    void this.memory.update(KEY, entries);
  }
}
