import type { AccessRules } from '../files/access-rules.ts';
import type { ConnectionLog } from './connect.ts';
import type { Operations } from '../files/operations.ts';
import type { Staging } from '../files/staging.ts';
import type { View } from '../linux/view.ts';

/** What the broker needs to answer one sandbox's calls. */
export interface Context {
  view: View;
  rules: AccessRules;
  staging: Staging;
  operations: Operations;
  connections: ConnectionLog | undefined;
  /** Runs `work` while no other broker changes a file, so that what it has checked stays true. */
  exclusively: <T>(work: () => T) => T;
}
