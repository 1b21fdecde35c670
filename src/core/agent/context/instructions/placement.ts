// Puts the instructions for a touched file into the model's view of the chat.
import type { EventOf } from '../../../chat/events.ts';
import type { Message, ToolResult } from '../../../models/model.ts';

interface Instructed {
  messages: Message[];
  digests?: string[];
}

/**
 * Adds instructions to the last message, which has not been sent yet. A small model would take a
 * message of their own for its new task.
 */
export function withInstructions(
  exchange: Instructed,
  { content: text, call, digests = [] }: EventOf<'instructions'>,
): Instructed {
  const last = exchange.messages.at(-1);
  if (!text || !last || last.role === 'assistant') return exchange;
  const part = { type: 'text', text } as const;
  const withPart = (results: ToolResult[]): ToolResult[] => {
    const target = results.find((result) => result.call === call) ?? results.at(-1);
    return results.map((each) =>
      each === target ? { ...each, parts: [...each.parts, part] } : each,
    );
  };
  return {
    messages: exchange.messages.with(
      -1,
      last.role === 'user'
        ? { ...last, parts: last.parts.toSpliced(-1, 0, part) }
        : { ...last, results: withPart(last.results) },
    ),
    digests: [...(exchange.digests ?? []), ...digests],
  };
}
