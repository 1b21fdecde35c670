// Only this folder knows what earlier releases stored. Chats are migrated as each is loaded, and the
// rest here, before any server starts.
import type { ServerConfig } from '../../../mcp/config/server-config.ts';
import type { Ledger } from '../../permissions/ledger.ts';
import type { Storage } from '../storage.ts';
import { migrateChoices, type OldStores } from './choices.ts';
import { migrateServerFolders } from './server-folders.ts';

type Stored = Omit<OldStores, 'files' | 'done'> & { storage: Storage; ledger: Ledger };

const migrated = new WeakSet<Storage>();

export function migrate(stored: Stored, servers: ServerConfig[]): void {
  const { storage, ledger } = stored;
  if (!migrated.has(storage)) migrateServerFolders(storage.servers);
  migrated.add(storage);
  const [files, done] = [storage.store('choices.v1'), storage.store('migrated.v1')];
  migrateChoices(ledger, { ...stored, files, done }, servers);
}
