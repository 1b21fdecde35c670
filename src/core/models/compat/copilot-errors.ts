// `vscode.lm` has no stop reason and no status. Copilot's models report both as errors, which this
// module turns into what the other providers give.
import { COPILOT_MALFORMED_CALL, COPILOT_REPLY_TOO_LONG } from '../../../base/errors/patterns.ts';
import { messageOf } from '../../../base/errors/errors.ts';
import type { Block } from '../../chat/events.ts';
import { brokenCall, type Reply } from '../model.ts';

const STATUS_BY_NAME = new Map([
  ['ChatQuotaExceeded', 402],
  ['ChatRateLimited', 429],
]);

/** Returns the reply that an error ends, given the blocks so far. Any other error is thrown. */
export function replyEndedBy(error: unknown, blocks: Block[]): Reply {
  const message = messageOf(error);
  if (COPILOT_REPLY_TOO_LONG.test(message)) return { blocks, finish: 'length' };
  if (COPILOT_MALFORMED_CALL.test(message))
    return { blocks: [...blocks, brokenCall('arguments that are not JSON')], finish: 'complete' };
  const status = error instanceof Error && STATUS_BY_NAME.get(error.name);
  throw status ? Object.assign(new Error(message), { status }) : error;
}
