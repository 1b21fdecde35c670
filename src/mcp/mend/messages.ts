// The SDK refuses a whole result for one flaw, although its tool has run. This filter mends each
// message first. The trace has already recorded the message as it came.
import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { isJsonObject, type JsonObject } from '../../base/json.ts';
import type { Filter } from '../transport/filtered.ts';
import { mendBlock, mendContents } from './blocks.ts';
import { asText, withoutNulls } from './values.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { warnAbout, type Warn } from './warnings.ts';

type Mend = (result: JsonObject, warn: Warn) => JsonObject;

const RESULTS: Record<string, Mend | undefined> = {
  'tools/call': mendToolResult,
  'tasks/result': mendToolResult,
  'tasks/get': (task, warn) =>
    isJsonObject(task.result) ? { ...task, result: mendToolResult(task.result, warn) } : task,
  'resources/read': ({ content, contents = content, ...rest }) => ({
    ...rest,
    contents: listOf(contents).map(mendContents),
    // The modern era requires these, and Rootbound never caches what it reads.
    ttlMs: 0,
    cacheScope: 'private',
  }),
  'prompts/get': ({ messages, ...rest }, warn) => ({
    ...rest,
    messages: listOf(messages).flatMap((message) => mendPromptMessage(message, warn)),
  }),
};

export function mendMessages(isModern: () => boolean, warnOfSession: Warn): Filter {
  // Request ids are compared as numbers, as the SDK does.
  const requests = new Map<number, { method: string; tool: string }>();

  function mend(message: JSONRPCMessage): JSONRPCMessage {
    if ('method' in message) return withoutNulls(message, warnAbout(message.method, warnOfSession));
    const { method = '', tool = '' } = requests.get(Number(message.id)) ?? {};
    const warn = warnAbout(`${method} ${tool}`.trim(), warnOfSession);
    const mendResult = RESULTS[method];
    requests.delete(Number(message.id));
    if (!('result' in message)) return message;
    const result = withoutNulls<JsonObject>(message.result, warn);
    const { resultType = 'complete' } = result;
    if (isModern() && !result.resultType)
      warn(phrase('The result has no "resultType", which this version of the protocol requires.'));
    const mended = mendResult && resultType === 'complete' ? mendResult(result, warn) : result;
    return { ...message, result: isModern() ? { ...mended, resultType } : mended };
  }

  return (next) => ({
    send(message, options) {
      if ('id' in message && 'method' in message)
        requests.set(Number(message.id), {
          method: message.method,
          tool: asText(message.params?.name),
        });
      return next.send(message, options);
    },
    receive: (message, extra) => next.receive(mend(message), extra),
  });
}

function mendToolResult(given: JsonObject, warn: Warn): JsonObject {
  // In the legacy era, this is how a call becomes a task.
  if (isJsonObject(given.task) && given.task.taskId && !given.content) return given;
  const { content, resultType, _meta, ...named } = given;
  const { is_error, isError = is_error, ...unflagged } = named;
  const { structured_content, structuredContent = structured_content, ...rest } = unflagged;
  const blocks = listOf(content).map((block) => mendBlock(block, warn));
  if (content !== undefined && !Array.isArray(content))
    warn(phrase('"content" is not a list. Put its blocks in an array.'));
  // A result with neither kind of content is often the tool's own object, returned as it is.
  const isBare = (content ?? structuredContent) === undefined && Object.keys(rest).length > 0;
  if (isBare)
    warn(
      phrase('The result has no "content". Put the answer in "content" or "structuredContent".'),
    );
  if ((is_error ?? structured_content) !== undefined)
    warn(phrase('The result has keys in snake case. Write "isError" and "structuredContent".'));
  if (isError !== undefined && typeof isError !== 'boolean')
    warn(phrase('"isError" is not a boolean. Send true or false.'));
  const structure = isBare ? rest : structuredContent;
  // Only the modern era, which has `resultType`, lets structured content be any value.
  const isAllowed = isJsonObject(structure) || resultType !== undefined;
  return {
    ...(!isBare && rest),
    ...(_meta !== undefined && { _meta }),
    content: blocks,
    ...(structure !== undefined && {
      structuredContent: isAllowed ? structure : { result: structure },
    }),
    ...(isError !== undefined && { isError: /^(true|1)$/i.test(asText(isError)) }),
  };
}

function mendPromptMessage(given: unknown, warn: Warn): JsonObject[] {
  const { role, content = given }: JsonObject = isJsonObject(given) ? given : {};
  return listOf(content).map((block) => ({
    role: role === 'assistant' ? role : 'user',
    content: mendBlock(block, warn),
  }));
}

function listOf(value: unknown): unknown[] {
  return value === undefined ? [] : [value].flat();
}
