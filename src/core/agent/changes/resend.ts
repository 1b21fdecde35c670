import { joinWords, phrase } from '../../../base/l10n/phrase.ts';
import type { OpenChats } from '../open-chats.ts';
import { effectsFrom } from './dropped-turns.ts';
import { undoCalls } from './undo.ts';

const MAX_LISTED = 10;
const MAX_NAMES_LENGTH = 300;

/**
 * Sends a message again in a branch, and first offers to undo what the turns from there on did.
 * `onSent` is not called if the user cancels.
 */
export async function resendAfterUndo(
  openChats: OpenChats,
  { message, text }: { message: number; text?: string },
  onSent: () => void,
): Promise<void> {
  const { agent } = openChats;
  const { calls, paths, lasting } = effectsFrom(agent.chat.events, message);
  const stays = lasting.slice(0, MAX_LISTED);
  if (calls.length > 0) {
    const answer = await agent.chat.ask({ type: 'resend', paths, lasting });
    if (answer.type === 'deny') return;
    if (answer.undo) {
      await agent.stop();
      // The turn may have changed more files while the question was open.
      if (!(await undoCalls(agent, effectsFrom(agent.chat.events, message)))) return;
    } else {
      const all = paths.join(', ');
      const names =
        all.length > MAX_NAMES_LENGTH ? `${all.slice(0, MAX_NAMES_LENGTH).toWellFormed()}…` : all;
      stays.unshift(phrase('the changes to {names}', { names }));
    }
  }
  const notice =
    stays.length > 0
      ? phrase('Not undone from the turns left behind: {cause}.', { cause: joinWords(stays, '; ') })
      : undefined;
  if (openChats.agent !== agent) openChats.open(agent.chat.log.file);
  await openChats.resend(message, text, notice, onSent);
}
