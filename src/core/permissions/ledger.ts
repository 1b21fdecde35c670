// The one store of the user's choices. Each record is a file that never changes, so any number of
// windows and terminals can share the store with no lock, and each sees the others' choices at once.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { digestOf } from '../../base/digest.ts';
import { isJsonObject, parseJson } from '../../base/json.ts';
import { removeSync, renameSync } from '../../base/windows/rename.ts';
import { lastResult } from '../../base/memoize.ts';
import { choiceShape, holdsIn } from './choices.ts';
import type { Choice, Permission, Place, Restriction } from './choices.ts';

/** The records of each workspace have a folder of their own, and the rest are in this one. */
const SHARED = 'shared';

type Without<Each, Key extends string> = Each extends unknown ? Omit<Each, Key> : never;
export type NewChoice = Without<Choice, 'id' | 'at'>;

/** `open` are the folders that are in the workspace now. */
export type Whereabouts = Omit<Place, 'chat'> & { open: readonly string[] };

/**
 * A step reads the ledger many times with no pause between. A listing is reused until the next
 * pause, or until this process changes a record.
 */
const listings = new Map<string, string[]>();

export class Ledger {
  private readonly parsed = new Map<string, Choice | undefined>();
  private readonly listeners = new Set<() => void>();
  private readonly digestOfWorkspace = lastResult<string>();
  private latest = 0;

  constructor(
    private readonly folder: string,
    readonly whereabouts: () => Whereabouts,
  ) {}

  /** Returns the choices that hold in this workspace and, if one is named, this chat. The oldest is first. */
  here(chat?: string): Choice[] {
    const place = { ...this.whereabouts(), chat };
    return this.inAllChats(place).filter((choice) => holdsIn(place, choice));
  }

  /** Returns this workspace's records, with those of its chats, and all the shared ones. */
  inAllChats({ workspace }: Whereabouts = this.whereabouts()): Choice[] {
    return this.read([SHARED, this.digestOfWorkspace([workspace], () => digestOf(workspace))]);
  }

  /** With `chat`, the permission holds only there. */
  grant(permission: Without<Permission, 'id' | 'at' | 'scope'>, chat?: string): Choice {
    return this.add({ ...permission, scope: { workspace: this.whereabouts().workspace, chat } });
  }

  restrict(
    restriction: Without<Restriction, 'id' | 'at' | 'scope'>,
    where: 'everywhere' | 'in these folders',
  ): void {
    if (where === 'everywhere') this.add({ ...restriction, scope: where });
    else
      for (const folder of this.whereabouts().open) this.add({ ...restriction, scope: { folder } });
  }

  add(unsaved: NewChoice, at = Math.max(Date.now(), this.latest + 1)): Choice {
    const choice = { ...unsaved, id: randomUUID(), at };
    const file = this.fileOf(choice);
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${file}.part`, JSON.stringify(choice), { mode: 0o600, flush: true });
    renameSync(`${file}.part`, file);
    listings.clear();
    this.latest = Math.max(this.latest, at);
    for (const listener of [...this.listeners]) listener();
    return choice;
  }

  remove(choices: readonly Choice[]): void {
    for (const file of choices.map((choice) => this.fileOf(choice))) {
      removeSync(file);
      removeSync(`${file}.spent`);
      listings.clear();
    }
  }

  /** A chat can be opened in several workspaces, and may have permissions in each. */
  removeChat(chat: string): void {
    const isOfChat = ({ scope }: Choice): boolean =>
      typeof scope === 'object' && 'chat' in scope && scope.chat === chat;
    this.remove(this.read(namesIn(this.folder)).filter(isOfChat));
  }

  /** Calls the listener whenever this process adds a choice, until the returned function is called. */
  onAdded(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Counts tokens against a sampling grant. Appending loses nothing that another window has counted. */
  spend(grant: Choice, tokens: number): void {
    const file = this.fileOf(grant);
    if (fs.existsSync(file)) fs.appendFileSync(`${file}.spent`, `${tokens}\n`);
  }

  spent(grant: Choice): number {
    const lines = textOf(`${this.fileOf(grant)}.spent`)?.split('\n') ?? [];
    return lines.reduce((sum, line) => sum + (Number(line) || 0), 0);
  }

  private read(folders: readonly string[]): Choice[] {
    const choices: Choice[] = [];
    for (const folder of folders)
      for (const name of namesIn(path.join(this.folder, folder))) {
        if (!this.parsed.has(name) && name.endsWith('.json'))
          this.parsed.set(name, this.parse(folder, name));
        const choice = this.parsed.get(name);
        if (choice) choices.push(choice);
      }
    choices.sort((a, b) => a.at - b.at);
    this.latest = Math.max(this.latest, choices.at(-1)?.at ?? 0);
    return choices;
  }

  /** A record of a later release is left alone. A damaged one fails closed, if it could be a restriction. */
  private parse(folder: string, name: string): Choice | undefined {
    const text = textOf(path.join(this.folder, folder, name));
    const value = parseJson(text ?? '{}');
    if (isJsonObject(value) || folder !== SHARED) return choiceShape.safeParse(value).data;
    const id = path.basename(name, '.json');
    return { id, at: Date.now(), type: 'damaged', server: '*', scope: 'everywhere' };
  }

  private fileOf({ id, scope }: Choice): string {
    const isOwn = typeof scope === 'object' && 'workspace' in scope;
    return path.join(this.folder, isOwn ? digestOf(scope.workspace) : SHARED, `${id}.json`);
  }
}

function namesIn(folder: string): string[] {
  if (listings.size === 0) queueMicrotask(() => listings.clear());
  const names = listings.get(folder) ?? (fs.existsSync(folder) ? fs.readdirSync(folder) : []);
  listings.set(folder, names);
  return names;
}

/** Another window can remove a record at any moment. */
function textOf(file: string): string | undefined {
  try {
    return fs.readFileSync(file, 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}
