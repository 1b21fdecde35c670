import * as z from 'zod';
import { OLLAMA_MALFORMED_CALL, OLLAMA_RAW_CALL } from '../../../base/errors/patterns.ts';
import { messageOf } from '../../../base/errors/errors.ts';
import type { Block } from '../../chat/events.ts';
import type { Fragment } from '../../chat/live.ts';
import { brokenCall, callOf, type Reply } from '../model.ts';
import { ReplyBuffer } from '../reply-buffer.ts';

const line = z.object({
  message: z
    .object({
      content: z.string().nullish(),
      thinking: z.string().nullish(),
      tool_calls: z
        .array(
          z.object({
            id: z.string().catch(''),
            function: z.object({ name: z.string(), arguments: z.unknown().optional() }),
          }),
        )
        .nullish(),
    })
    .optional(),
  done_reason: z.string().optional(),
  prompt_eval_count: z.number().optional(),
  eval_count: z.number().default(0),
});

export async function readReply(
  stream: AsyncIterable<unknown>,
  onFragment: (fragment: Fragment) => void,
): Promise<Reply> {
  const buffer = new ReplyBuffer(onFragment);
  const calls: Block[] = [];
  let last: z.infer<typeof line> | undefined;

  try {
    for await (const raw of stream) {
      last = line.parse(raw);
      buffer.append('thinking', last.message?.thinking);
      buffer.append('text', last.message?.content);
      for (const { id, function: call } of last.message?.tool_calls ?? []) {
        calls.push(callOf(id, call.name, call.arguments));
      }
    }
  } catch (error) {
    // Ollama fails the whole reply when a call's arguments are malformed. The error becomes a call
    // that cannot run, so that the model sees its mistake and can correct it.
    const message = messageOf(error);
    if (!OLLAMA_MALFORMED_CALL.test(message)) throw error;
    const unparsed = OLLAMA_RAW_CALL.exec(message)?.[1] ?? `a call with this fault: ${message}`;
    calls.splice(0, Infinity, brokenCall(unparsed));
  }

  const input = last?.prompt_eval_count;
  return {
    blocks: [...buffer.blocks(), ...calls],
    finish: last?.done_reason === 'length' ? 'length' : 'complete',
    usage:
      input === undefined
        ? undefined
        : { input, output: last?.eval_count ?? 0, cacheRead: 0, cacheWrite: 0 },
  };
}
