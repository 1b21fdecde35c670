// The tool with which a model hands a question to a sub-agent, to keep the reading out of its own window.
import pLimit from 'p-limit';
import * as z from 'zod';
import { WordedError } from '../../base/errors/errors.ts';
import { joinWords, phrase, type Words } from '../../base/l10n/phrase.ts';
import { textResult, type Ending, type Result } from '../chat/events.ts';
import { builtIn } from './built-in.ts';
import type { Tool } from './tool.ts';

const DELEGATE = 'delegate';
/** This many sub-agents of one chat run at once, and further ones wait for a place. */
const MAX_RUNNING = 4;
/** One sub-agent that has lost its way must not use up all of the turn's steps. */
const MAX_STEPS = 50;
const MAX_TASK_LENGTH = 20_000;

interface Outcome {
  ending: Ending;
  answer: string;
}

export type RunChild = (
  task: {
    text: string;
    call: string;
    tools: (tool: Tool) => boolean;
    readOnly: boolean;
    limits: { maxSteps: number };
  },
  signal: AbortSignal,
) => Promise<Outcome>;

export function delegateTool(runChild: RunChild): Tool {
  const limit = pLimit(MAX_RUNNING);
  const tool = builtIn(
    DELEGATE,
    'Have a sub-agent answer a question that takes much reading. It can only read, and sees nothing of this chat. Several can run at once.',
    z.object({ task: z.string().min(1).max(MAX_TASK_LENGTH) }),
    async ({ task: text }, context) => {
      if (!text.trim()) throw new WordedError(phrase('The task is empty.'));
      const { call, signal } = context;
      if (limit.activeCount + limit.pendingCount >= MAX_RUNNING)
        context.onProgress({ done: 0, message: phrase('Waiting for another sub-agent to end…') });
      const task = {
        text,
        call,
        tools: onlyReads,
        readOnly: true,
        limits: { maxSteps: MAX_STEPS },
      };
      return resultOf(await limit(runChild, task, signal));
    },
  );
  return { ...tool, suitsSmallWindow: () => false, endsOnStop: true };
}

/** `read_output` counts as reading, but it would take a command's output away from the parent. */
function onlyReads({ builtIn, name, effect, acts, requires }: Tool): boolean {
  return (
    effect === 'read' && !acts && requires !== 'run_command' && !(builtIn && name === DELEGATE)
  );
}

function resultOf({ ending, answer }: Outcome): Result {
  const why = whyUnanswered(ending);
  if (!why) return textResult('ok', answer);
  const isStopped = ['stopped', 'interrupted', 'steered'].includes(ending.reason);
  const rest =
    answer.trim() && phrase('Its last words, which are not an answer: {answer}', { answer });
  return textResult(isStopped ? 'stopped' : 'error', joinWords([why, rest], '\n'));
}

function whyUnanswered(ending: Ending): Words | undefined {
  switch (ending.reason) {
    case 'answered':
      return undefined;
    case 'stopped':
    case 'interrupted':
      return phrase('The sub-agent was stopped before it answered.');
    case 'steered':
      return phrase('The sub-agent ended before it answered, because the user has sent a message.');
    case 'cap':
      return phrase('The sub-agent did not answer within the limit of {count} steps.', {
        count: ending.steps,
      });
    case 'tokens':
      return phrase("The sub-agent did not answer within the turn's limit of tokens.");
    case 'cost':
      return phrase("The sub-agent did not answer within the chat's cost limit.");
    case 'repeat':
      return phrase('The sub-agent was ended, because it kept repeating a call of {tool}.', {
        tool: ending.tool,
      });
    case 'length':
      return phrase("The sub-agent's reply was cut off at its length limit.");
    case 'refusal':
      return phrase("The sub-agent's model refused to answer.");
    case 'failed':
      return phrase('The sub-agent failed: {cause}', { cause: ending.phrase ?? ending.message });
  }
}
