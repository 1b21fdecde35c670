// A small model often says that it has no access to what its tools would give it. Told once to use
// them, it usually does.
import { callsOf, textOf, type Block, type Call } from '../../chat/events.ts';
import type { Request } from '../model.ts';
import { phrase } from '../../../base/l10n/phrase.ts';

export const USE_A_TOOL = phrase(
  'Use one of your tools to find out. Reply with only the tool call.',
);
const NAME = 'missing_call';
const FAULT = phrase('You said that you have no access, but tried no tool. {advice}', {
  advice: USE_A_TOOL,
});

const NO_ACCESS =
  /\bI(['’]m| am)? (can ?not|can['’]t|unable to|not able to|(do not|don['’]t) have( the ability to| direct)?) (directly )?(access|browse|execute|fulfill?|perform|process|read|real-time|retrieve|run|search|view|provide)\b|(私|申し訳|すみません|残念ながら).*アクセス(する(こと|権限|機能)[はが])?(でき|あり)ません/i;
/** An excuse opens its reply. Further on, the same words are usually part of an answer. */
const OPENING = 300;

/**
 * Adds a call that never runs, so that the turn goes on and the chat shows why. Only a turn's first
 * reply gets one: after that, the model may be speaking of a call that was denied.
 */
export function challengeExcuse(blocks: Block[], { messages, sampling }: Request): Block[] {
  const isFirst = !sampling && messages.at(-1)?.role === 'user';
  if (!isFirst || callsOf(blocks).length > 0 || !NO_ACCESS.test(textOf(blocks).slice(0, OPENING)))
    return blocks;
  return [...blocks, { type: 'call', id: '', name: NAME, args: {}, fault: FAULT }];
}

export function isChallenge({ name, fault }: Call): boolean {
  return name === NAME && fault !== undefined;
}
