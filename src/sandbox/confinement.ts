import type { Mailbox } from './broker/mailbox.ts';
import type { JournalClient } from './journal/client.ts';
import type { NetworkFilter } from './network/filter.ts';
import type { Command } from './process/command.ts';

/** A command inside a sandbox that has passed its self-check. */
export interface Confinement {
  /** Returns the sandboxed command. Call it again for each start of the process. */
  launch(): Command;
  /** This is present when the network is limited to some hosts. */
  filter: NetworkFilter | undefined;
  /** Why the network is off, although it was to be filtered. */
  whyOffline?: string;
  /** Why a command that had any of the user's folders could not be confined here. */
  whyNoBroker: string | undefined;
  /** Has the changes to runnable files that were held back. Collect them before `release`. */
  mailbox: Mailbox;
  /** This is present on Linux, if the command can change the user's files. */
  journal: JournalClient | undefined;
  /** Returns whether the new file is one that has to be hidden. */
  fileCreated(file: string): boolean;
  /** Returns a path that only a restart can protect, if there is one now. */
  unprotected(): string | undefined;
  /** Whether the command needs a restart to get a current copy of git's index. */
  isIndexOutdated(): boolean;
  /** Call this once the process has ended. It resolves when its last changes have been recorded. */
  release(): Promise<void>;
}
