// Token counts without a tokenizer. They are rough, and calibrated by what the provider reports.
import { memoize } from '../../base/memoize.ts';
import type { Block, Part } from '../chat/events.ts';
import { partsIn, type Message, type Request, type ToolDefinition } from './model.ts';

export const BYTES_PER_TOKEN = 3;
const IMAGE_TOKENS = 1500;
const MESSAGE_TOKENS = 4;

const sizeOfSchema = memoize((schema: object) => tokensIn(JSON.stringify(schema)));
const sizeOfMessage = memoize((message: Message) => MESSAGE_TOKENS + sizeOfParts(partsIn(message)));

export const sizeOf = memoize(({ system, tools, messages }: Request): number =>
  tools.reduce((sum, tool) => sum + sizeOfTool(tool), tokensIn(system) + sizeOfMessages(messages)),
);

export function sizeOfTool({ name, description, schema }: ToolDefinition): number {
  return tokensIn(name + description) + sizeOfSchema(schema);
}

export function sizeOfMessages(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + sizeOfMessage(message), 0);
}

export function sizeOfParts(parts: readonly (Part | Block)[]): number {
  return parts.reduce((sum, part) => {
    if (part.type === 'image') return sum + IMAGE_TOKENS;
    return sum + tokensIn(part.type === 'call' ? part.name + JSON.stringify(part.args) : part.text);
  }, 0);
}

function tokensIn(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}
