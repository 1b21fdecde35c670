// Tells the user when an edit of an entry has left its grants or its private home behind.
import fs from 'node:fs';
import path from 'node:path';
import { phrase, type Words } from '../../base/l10n/phrase.ts';
import { isPermission, type Choice } from '../permissions/choices.ts';
import type { Stored } from '../storage/migrations/choices.ts';

export interface Edit {
  name: string;
  /** The identity that the name had, if it now leads to another program. */
  replaced: string | undefined;
  /** The entry's fingerprints. The earlier one is known only if this window has seen it. */
  before: string | undefined;
  now: string;
}

export function announceLeftBehind(
  { name, replaced, before, now }: Edit,
  { storage, ledger, announce }: Stored & { announce: (server: string, text: Words) => void },
): void {
  const leavesGrants = (choice: Choice): boolean =>
    isPermission(choice) &&
    choice.type !== 'consent' &&
    choice.server === name &&
    choice.fingerprint !== now &&
    (replaced !== undefined || choice.fingerprint === before);
  if (replaced !== undefined && fs.existsSync(path.join(storage.servers, replaced, 'home')))
    announce(
      name,
      phrase(
        '"{name}" now leads to another program, which does not get the grants or the private home of the earlier one. Nothing is deleted: change the entry back to have them again.',
        { name },
      ),
    );
  else if (ledger.inAllChats().some(leavesGrants))
    announce(
      name,
      phrase(
        'The entry of "{name}" has changed, so your grants for it do not apply. Change it back to have them again.',
        { name },
      ),
    );
}
