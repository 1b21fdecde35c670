// The messages that give the model a skill other than as a tool's result: after `/name`, and after a
// summary, since a skill's instructions hold for the rest of the chat.
import { callsOf, textOf, type ChatEvent, type LoadedSkill } from '../../chat/events.ts';
import { userMessage, type Message } from '../../models/model.ts';
import { bytesPerResult, excerptOf } from '../../tools/results.ts';
import { expandArguments } from '../../tools/skills/arguments.ts';

/** Kept skills share this many bytes for each token of the window, which is about a quarter of it. */
const BYTES_PER_WINDOW_TOKEN = 0.75;
/** The skills' arguments may add this share to that. */
const ARGUMENTS_SHARE = 0.25;

interface SkillMessages {
  messages: Message[];
  /** Whether any of them is only an excerpt. */
  partial: boolean;
}

interface Load {
  skill: LoadedSkill;
  call: string;
  text: string;
  /** The result's number, which the model passes to `read_result`. */
  number: number;
  /** The user's message, if that has loaded the skill. */
  message?: string;
}

/** Returns the skill that `/name` has loaded with this call, unless that failed. */
export function invokedSkill(
  events: readonly ChatEvent[],
  call: string,
  window: number,
): SkillMessages {
  const loads = loadsIn(events).filter((load) => load.call === call);
  return messagesOf(loads, window);
}

/** Returns each skill that the model got before the event at `through`. */
export function keptSkills(
  events: readonly ChatEvent[],
  through: number,
  window: number,
): SkillMessages {
  const latest = new Map(loadsIn(events.slice(0, through)).map((load) => [load.skill.name, load]));
  return messagesOf([...latest.values()], window * BYTES_PER_WINDOW_TOKEN);
}

/** Leaves out what a child agent has loaded, which this model never saw. */
function loadsIn(events: readonly ChatEvent[]): Load[] {
  const seen = new Map<string, string | undefined>();
  const loads: Load[] = [];
  let number = 0;
  let message = '';
  for (const event of events) {
    if (event.type === 'user') message = event.text;
    if (event.type === 'reply') for (const { id } of callsOf(event.blocks)) seen.set(id, undefined);
    if (event.type === 'app' && event.invoked) seen.set(event.call.id, message);
    if (event.type !== 'result') continue;
    number++;
    const { skill, call, parts } = event;
    if (skill && seen.has(call))
      loads.push({ skill, call, text: textOf(parts), number, message: seen.get(call) });
  }
  return loads;
}

/**
 * Arguments are filled in here, and not in the logged result. The flow check would otherwise take
 * `https://host/?q=$ARGUMENTS`, with the user's text in it, for a link that the model had only read.
 */
function messagesOf(loads: readonly Load[], bytes: number): SkillMessages {
  const sizes = loads.map(({ text }) => Buffer.byteLength(text));
  const share = bytesPerResult(sizes, bytes);
  return {
    messages: loads.map(({ skill: { parameters }, text, number, message }) => {
      const shown = Buffer.byteLength(text) > share ? excerptOf(text, share, number) : text;
      const room = (bytes * ARGUMENTS_SHARE) / loads.length;
      return framed(
        parameters && message ? expandArguments(shown, parameters, message, room) : shown,
      );
    }),
    partial: sizes.some((size) => size > share),
  };
}

/** The frame tells a skill from the user's own words, so its text must not be able to close it. */
function framed(text: string): Message {
  return userMessage(`<skill>\n${text.replace(/<(?=\s*\/\s*skill)/gi, '&lt;')}\n</skill>`);
}
