import type { Servers } from '../../mcp/servers.ts';
import type { Ledger } from '../permissions/ledger.ts';
import type { Secrets } from '../secrets/secrets.ts';
import type { Models } from '../models/models.ts';
import type { Workspace } from '../tools/files/workspace.ts';
import type { Limits } from './limits.ts';
import type { Limits as SandboxLimits } from '../../sandbox/limits.ts';
import type { Machine } from '../../sandbox/machine.ts';
import type { Changes } from '../changes/changes.ts';
import type { QuestionQueue } from '../chat/questions/question-queue.ts';
import type { UndoLimits } from '../changes/limits.ts';

export interface Settings extends Limits {
  model: string;
  /** Empty when sampling uses the chat's model. */
  samplingModels: string[];
  instructions: string;
  /** Whether each message tells the model the date. */
  sendsDate: boolean;
  checksFlow: boolean;
  readOnly: boolean;
  /** Patterns over `<server>/<tool>`. */
  readOnlyTools: string[];
  /** `rootbound.rules`, as the user wrote it. */
  rules: unknown;
  /** How long a turn waits for servers to start, where no later turn could use a slow one. */
  serverWaitMs?: number;
  undo: UndoLimits;
  sandbox: SandboxLimits;
  /** `rootbound.commands.access` and `rootbound.commands.env`, as the user wrote them. */
  commandAccess: unknown;
  commandEnv: unknown;
}

/** Everything outside the chat that a turn uses. */
export interface Environment {
  workspace: Workspace;
  servers: Servers;
  models: Models;
  ledger: Ledger;
  secrets: Secrets;
  questions: QuestionQueue;
  /** The system that commands run on. Its `storage` is their own folder. */
  commandMachine: Machine;
  /** Loads the code on first use, so that a window in which no call can write pays nothing. */
  changes(): Promise<Changes>;
  settings(): Settings;
}
