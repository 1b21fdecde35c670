// A tool call, which in either era may turn into a task that is polled until it has a result.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  isSpecType,
  LOG_LEVEL_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
} from '@modelcontextprotocol/client';
import type {
  CallToolResult,
  Client,
  InputRequests,
  InputResponses,
  Tool,
} from '@modelcontextprotocol/client';
import type { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import * as z from 'zod';
import type { Round, Send } from './calls.ts';
import { isAnswer, isRefusal } from '../transport/classify-error.ts';
import { NeedsSignIn } from '../oauth/authorizer.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';
import { withWords } from '../../base/errors/errors.ts';

const POLL_MS = { least: 50, usual: 1000, most: 30_000 };
const RETRY_MS = [200, 1000, 4000];

const legacyTask = z.object({
  taskId: z.string(),
  status: z.string(),
  statusMessage: z.string().optional(),
  pollInterval: z.number().optional(),
});

export function toolCall(
  client: Client,
  tasks: TasksClientExtension,
  // The output schema is kept from the SDK, which would throw away a result that breaks it, after
  // the tool has run.
  { outputSchema, ...toolDefinition }: Tool,
  args: Record<string, unknown>,
): Send<CallToolResult> {
  const { name, execution } = toolDefinition;
  const capabilities = client.getServerCapabilities();

  return async (round) => {
    const params = { name, arguments: args, ...round.input };
    const options = { ...round.options, toolDefinition };
    if (client.getProtocolEra() === 'modern') {
      const logging = capabilities?.logging && { _meta: { [LOG_LEVEL_META_KEY]: 'info' } };
      const outcome = await tasks.callTool({ ...params, ...logging }, options);
      if (outcome.kind === 'result') return outcome.result;
      const { taskId, statusMessage } = outcome.task;
      round.onStatus(statusMessage);
      return orCancel(awaitModern(tasks, taskId, round), () => tasks.cancel(taskId));
    }

    const asTask =
      capabilities?.tasks?.requests?.tools?.call &&
      (execution?.taskSupport ?? 'forbidden') !== 'forbidden';
    if (!asTask) return client.callTool(params, options);
    const request = { method: 'tools/call', params: { ...params, task: {} } };
    const answer = await client.request(request, z.looseObject({}), options);
    const task = legacyTask.safeParse(answer.task).data;
    if (!task) return checkedResult(answer);
    round.onStatus(task.statusMessage);
    return orCancel(awaitLegacy(client, task, round), () =>
      client.request({ method: 'tasks/cancel', params: { taskId: task.taskId } }, legacyTask),
    );
  };
}

async function awaitModern(
  tasks: TasksClientExtension,
  id: string,
  round: Round,
): Promise<CallToolResult> {
  const answered = new Set<string>();
  for (;;) {
    const task = await withRetries(() => tasks.get(id, round.options), round);
    if (task.status === 'completed') return checkedResult(task.result);
    if (task.status === 'failed') throw new ProtocolError(task.error.code, task.error.message);
    if (task.status === 'cancelled') throw taskError(phrase('The server cancelled the task.'));

    const fresh = Object.entries(task.status === 'input_required' ? task.inputRequests : {}).filter(
      ([key]) => !answered.has(key) && answered.add(key),
    );
    if (fresh.length === 0) await waitForNextPoll(task.statusMessage, task.pollIntervalMs, round);
    else {
      const responses = await round.answer(Object.fromEntries(fresh) as InputRequests);
      await tasks.update(id, responses as InputResponses, round.options);
    }
  }
}

/**
 * A legacy server delivers a task's questions while it answers `tasks/result`, so that request is
 * sent as soon as the task is no longer `working`.
 */
async function awaitLegacy(
  client: Client,
  first: z.infer<typeof legacyTask>,
  round: Round,
): Promise<CallToolResult> {
  const ask = <T>(method: string, shape: z.ZodType<T>): Promise<T> =>
    withRetries(
      () => client.request({ method, params: { taskId: first.taskId } }, shape, round.options),
      round,
    );
  let result: Promise<unknown> | undefined;
  for (let task = first; ; task = await ask('tasks/get', legacyTask)) {
    if (task.status === 'cancelled') throw taskError(phrase('The server cancelled the task.'));
    if (task.status !== 'working') result ??= ask('tasks/result', z.looseObject({}));
    const nextPoll = waitForNextPoll(task.statusMessage, task.pollInterval, round);
    const outcome = await Promise.race(result ? [result, nextPoll] : [nextPoll]);
    if (outcome) return checkedResult(outcome);
  }
}

/**
 * Waits until the next poll. A server that answers a poll is not silent, so reporting the status
 * also restarts the silence timer.
 */
async function waitForNextPoll(
  message: string | undefined,
  wanted: number | undefined,
  round: Round,
): Promise<void> {
  round.onStatus(message);
  const ms = Math.min(
    Math.max(wanted ?? POLL_MS.usual, POLL_MS.least),
    POLL_MS.most,
    round.timeoutMs / 2,
  );
  await sleep(ms, undefined, { signal: round.options.signal });
}

/** Polling a task changes nothing, so a request that is lost on the way is sent again. */
async function withRetries<T>(ask: () => Promise<T>, { options: { signal } }: Round): Promise<T> {
  for (const delay of RETRY_MS) {
    try {
      return await ask();
    } catch (error) {
      if (isAnswer(error) || isRefusal(error) || error instanceof NeedsSignIn) throw error;
      await sleep(delay, undefined, { signal });
    }
  }
  return ask();
}

/** A task outlives its request, so it has to be cancelled when nobody waits for it any more. */
async function orCancel<T>(waiting: Promise<T>, cancel: () => Promise<unknown>): Promise<T> {
  try {
    return await waiting;
  } catch (error) {
    cancel().catch(() => undefined);
    throw error;
  }
}

function checkedResult(result: unknown): CallToolResult {
  if (isSpecType.CallToolResult(result)) return { content: [], ...result };
  throw taskError(phrase('The task ended with something that is not a tool result.'));
}

function taskError(reason: Words): ProtocolError {
  return withWords(new ProtocolError(ProtocolErrorCode.InternalError, ''), reason);
}
