// `rootbound undo` and `rootbound redo`, on the last chat of the current folder.
import { localize, t } from '../base/l10n/translate.ts';
import { formatExact } from '../base/text/format.ts';
import { callsOfLastTurn, lastUndo } from '../core/agent/changes/last-turn.ts';
import { reverseUndos, undoCalls } from '../core/agent/changes/undo.ts';
import type { ChatEvent } from '../core/chat/events.ts';
import type { UndoCommand } from './arguments.ts';
import { EXIT } from './exit-codes.ts';
import { localPlatform } from './platform/platform.ts';
import { Session } from './session.ts';
import type { Screen } from './terminal/screen.ts';
import { oneLine } from './terminal/text.ts';

export function undo(command: UndoCommand, screen: Screen): Promise<number> {
  const session = new Session(localPlatform(command), command.flags, screen);
  const { agent } = session.core.openChats;
  const isRedo = command.name === 'redo';
  const tell = (line: string): void =>
    command.flags.json ? screen.say(line) : screen.print(`${line}\n`);

  return session.perform(async () => {
    await agent.recovered;
    const { chat } = agent;
    const since = chat.log.length;
    // This throws while another process runs the chat, whose last turn is then not over.
    if (session.hasChat()) chat.log.hold()();
    const ids = isRedo ? lastUndo(chat.events) : callsOfLastTurn(chat.events);
    if (ids.length === 0) {
      screen.say(
        isRedo
          ? t('There is nothing to redo.')
          : t('The last turn in this folder has no changes to undo.'),
      );
      return EXIT.answered;
    }
    const isDone = await (isRedo ? reverseUndos(agent, ids) : undoCalls(agent, { calls: ids }));
    const { lines, hasFailed } = describeOutcome(chat.events.slice(since), isRedo);
    for (const line of lines) tell(line);
    if (session.hasDenied) return EXIT.denied;
    return isDone && !hasFailed ? EXIT.answered : EXIT.failed;
  });
}

function describeOutcome(
  events: ChatEvent[],
  isRedo: boolean,
): { lines: string[]; hasFailed: boolean } {
  const { paths = [], total = 0 } = events.findLast((event) => event.type === 'undo') ?? {};
  const { left = [], failed = false } = events.findLast((event) => event.type === 'undone') ?? {};
  const list = (items: string[]): string[] => items.map((item) => `  ${oneLine(item)}`);
  const more =
    total > paths.length
      ? [t('and {count} more', { count: formatExact(total - paths.length) })]
      : [];
  const restored =
    total === 0 || failed
      ? [t('No file was restored.')]
      : [
          isRedo ? t('Redid the changes to:') : t('Undid the changes to:'),
          ...list([...paths, ...more]),
        ];
  const kept = left.length > 0 ? [t('Left as they were:'), ...list(left.map(localize))] : [];
  return { lines: [...restored, ...kept], hasFailed: failed };
}
