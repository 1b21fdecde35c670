import type { MessageContext } from '../chat/events.ts';

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

/** Puts a message's context into words. The weekday is given because models miscalculate it. */
export function describeContext({ today, branch, file }: MessageContext): string {
  return [
    today &&
      `Today is ${WEEKDAYS[new Date(today.date).getUTCDay()] ?? ''} ${today.date} (${today.zone}).`,
    branch && `The git branch is ${JSON.stringify(branch)}.`,
    file && `The user has ${JSON.stringify(file.path)} open.`,
    file?.lines && `Selected lines: ${file.lines}.`,
    file?.unsaved && 'It has unsaved changes, which tools do not see.',
  ]
    .filter(Boolean)
    .join(' ');
}
