// Tools for a model with no native tool calling, in the tags that most open models were tuned on.
import { BUILT_IN_SERVER } from '../../../mcp/config/server-config.ts';
import { callsOf, textOf, type Call, type MessageContext, type Part } from '../../chat/events.ts';
import {
  userMessage,
  type Message,
  type Request,
  type ToolDefinition,
  type ToolResult,
} from '../model.ts';
import { isJsonObject, type JsonObject } from '../../../base/json.ts';
import { inEnglish } from '../../../base/l10n/phrase.ts';
import { describeContext } from '../message-context.ts';
import { functionOf } from './schema.ts';
import { isChallenge, USE_A_TOOL } from './excuses.ts';
import { isDoubtful } from './written-calls.ts';

const SEARCH_HINT = 'search_files finds a name or keyword in all files.';
/** A file's name, but not a host's or a method's. */
const FILE_NAME = /[\p{L}\p{N}_./-]+\.(?!(com|org|net|io|co|jp)\b)[a-z]{2,4}(?![\w(]|\.\w)/u;
/** A longer message is mostly pasted text, which is neither searched for a file's name nor repeated. */
const MAX_QUESTION = 500;

/** Returns the same request, with its tools, calls and results written out as text. */
export function promptedRequest(request: Request): Request {
  const { system, tools, messages, sampling } = request;
  const offered = tools.length > 0 && sampling?.toolChoice !== 'none';
  // A small model takes a note before the question for the question, so the system prompt has the
  // first message's date and branch, and a later message has them only if they have changed.
  const background = messages[0]?.role === 'user' ? backgroundOf(messages[0].context) : '';
  const sections = [system, background, offered && instructionsFor(tools)];
  return {
    ...request,
    system: sections.filter(Boolean).join('\n\n'),
    tools: [],
    messages: mergeUserMessages(toTextMessages(request, background)),
  };
}

function backgroundOf({ today, branch }: MessageContext = {}): string {
  return describeContext({ today, branch });
}

function instructionsFor(tools: readonly ToolDefinition[]): string {
  return `You can reach files and current facts, but only through these tools:
${tools.map(describeTool).join('\n')}

To call a tool, reply with a JSON object between <tool_call></tool_call> tags, and no other text:
${tagged({ name: 'tool_name', args: { argument_name: 'value' } })}
Leave out optional arguments. You then get the tool's result. When you have what you need, answer in plain text.`;
}

/** The spaces and line breaks are those of the models' training, without which they forget the tags. */
function tagged({ name, args }: Pick<Call, 'name' | 'args'>): string {
  const json = JSON.stringify({ name, arguments: args }, null, 1)
    .replace(/,\n */g, ', ')
    .replace(/\n */g, '');
  return `<tool_call>\n${json}\n</tool_call>`;
}

/** A small model reads this better than a JSON schema, in which it fills in every optional argument. */
function describeTool(tool: ToolDefinition): string {
  const { name, description, parameters } = functionOf(tool, { understands: /./ }).function;
  const { properties, required } = parameters as { properties: JsonObject; required?: string[] };
  const listed = (isRequired: boolean): string =>
    Object.entries(properties)
      .filter(([key]) => (required?.includes(key) ?? false) === isRequired)
      .map(([key, schema]) => `${JSON.stringify(key)} (${describeArgument(schema)})`)
      .join(', ');
  // A built-in tool's results name its optional arguments when they are needed, and a small model
  // mixes up those that it is shown.
  const optional = tool.server === BUILT_IN_SERVER && required ? '' : listed(false);
  return `- ${name}: ${description} Arguments: ${listed(true) || 'none'}.${optional && ` Optional: ${optional}.`}`;
}

function describeArgument(schema: unknown): string {
  const { type, description, enum: values, ...rest } = isJsonObject(schema) ? schema : {};
  const kind = Array.isArray(values)
    ? values.map((value) => JSON.stringify(value)).join(' or ')
    : [type].flat().join(' or ');
  // Bounds are left to the gate, whose error names them.
  const shape = Object.entries(rest).filter(
    ([keyword]) => !/^(min|max|exclusive|default)/.test(keyword),
  );
  const details = shape.length > 0 && JSON.stringify(Object.fromEntries(shape));
  return [kind, details, typeof description === 'string' && description.replace(/\.$/, '')]
    .filter(Boolean)
    .join('; ');
}

function toTextMessages({ messages, tools, sampling }: Request, background: string): Message[] {
  const canRead = !sampling && tools.some(({ name }) => name === 'read_file');
  let question = '';
  let reminder: string | undefined;
  return messages.map((message): Message => {
    switch (message.role) {
      case 'user': {
        const { parts, context } = message;
        question = textOf(parts.slice(-1));
        const isKnown = backgroundOf(context) === background;
        if (context) background = backgroundOf(context);
        // The context has no brackets here, because a small model would write its calls in them.
        const note = context && describeContext(isKnown ? { file: context.file } : context);
        const own = parts.slice(context ? 1 : 0);
        const hint = canRead && own.length === 1 && hintToRead(question);
        return {
          role: 'user',
          parts: [...partsOf(note), ...own, ...partsOf(hint)],
        };
      }
      case 'assistant': {
        const calls = callsOf(message.blocks);
        reminder = calls[0] && reminderFor(calls[0], tools);
        const said = [textOf(message.blocks), ...(reminder ? [] : calls.map(tagged))];
        return {
          role: 'assistant',
          blocks: [{ type: 'text', text: said.filter(Boolean).join('\n') }],
        };
      }
      case 'results':
        return reminder ? userMessage(reminder) : resultsMessage(message.results, question);
    }
  });
}

/** Without this, a small model searches for the words of a question, or guesses what its file holds. */
function hintToRead(question: string): string | undefined {
  const [named] = (question.length <= MAX_QUESTION && FILE_NAME.exec(question)) || [];
  // No space parts a Japanese particle from the path that follows it.
  const file = named?.replace(/^[^/]*[ぁ-ん](?=\w)/, '');
  return file && `\n(If you need to know what is in ${file}, call read_file.)`;
}

function partsOf(text: string | false | undefined): Part[] {
  return text ? [{ type: 'text', text }] : [];
}

/**
 * Returns what to say in place of a call that the model did not make. It is short, because a small
 * model repeats a long instruction instead of following it.
 */
function reminderFor(call: Call, tools: readonly ToolDefinition[]): string | undefined {
  // A small model does not think of the workspace unless the question names a file. Told so with
  // every question, it would also search for the weather.
  const hint = tools.some(({ name }) => name === 'search_files') ? ` ${SEARCH_HINT}` : '';
  if (isChallenge(call)) return inEnglish(USE_A_TOOL) + hint;
  return isDoubtful(call)
    ? `If you meant to call ${call.name}, reply with only the tool call. Do not guess its result.`
    : undefined;
}

function resultsMessage(results: readonly ToolResult[], question: string): Message {
  const parts = results.flatMap(({ name, parts }): Part[] => [
    // Results are not wrapped in tags, because small models go on to write such tags themselves.
    { type: 'text', text: `The tool ${name} returned:\n${textOf(parts)}` },
    ...parts.filter(({ type }) => type === 'image'),
  ]);
  return {
    role: 'user',
    parts: [...parts, { type: 'text', text: `\n${nextStep(results, question)}` }],
  };
}

/**
 * Without this, a small model takes results for a new task, takes an error for the answer to its
 * task, recites them in place of an answer, and answers in their language.
 */
function nextStep(results: readonly ToolResult[], question: string): string {
  if (results.some(({ isCorrectable }) => isCorrectable))
    return 'That call failed. Reply with only a corrected tool call, if one can work.';
  // A question that names a language, or asks for a translation, has said what it wants.
  const language = /[ぁ-ん]/.test(question) && !/語[でに]|訳/.test(question) ? ' in Japanese' : '';
  const next = `If that is enough, answer my question in one or more sentences${language}, without a tool call.`;
  // Reminded of a change that it was asked for, a model that has only read the file claims to have made it.
  const repeats =
    question.length <= MAX_QUESTION && results.every(({ name }) => name !== 'read_file');
  return repeats && question ? `${next} It was: ${question}` : next;
}

/** Merges consecutive user messages, which the chat templates of such models often refuse. */
export function mergeUserMessages(messages: readonly Message[]): Message[] {
  const merged: Message[] = [];
  for (const message of messages) {
    const last = merged.at(-1);
    if (last?.role !== 'user' || message.role !== 'user') merged.push(message);
    else merged[merged.length - 1] = { role: 'user', parts: [...last.parts, ...message.parts] };
  }
  return merged;
}
