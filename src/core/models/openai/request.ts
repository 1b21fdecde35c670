import { createHash } from 'node:crypto';
import type { OpenAI } from 'openai';
import { callsOf, textOf, type Block, type Part } from '../../chat/events.ts';
import { AZURE_HOST, type Abilities, type Message, type Request } from '../model.ts';
import { mergeUserMessages } from '../compat/prompted-tools.ts';
import { functionOf, PLAIN_DIALECT } from '../compat/schema.ts';

type Sent = OpenAI.ChatCompletionMessageParam;

/** The placeholder that Gemini accepts as the signature of a call that it did not make itself. */
const UNSIGNED = {
  extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } },
};

/** The API takes one to four. The caller cuts the reply at any others itself. */
const MAX_STOP_SEQUENCES = 4;

/** What an endpoint is known to refuse, by its host or from its earlier errors. */
interface Quirks extends Abilities {
  gemini: boolean;
}

export const OPENAI_HOST = /(^|\.)openai\.com$/;

function quirksOf(hostname: string, learned: Abilities = {}): Quirks {
  const mistral = { streamOptions: false, anyRoleOrder: false, anyCallId: false };
  return {
    gemini: /\.googleapis\.com$/.test(hostname),
    ...((OPENAI_HOST.test(hostname) || AZURE_HOST.test(hostname)) && { maxTokens: false }),
    ...(/(^|\.)mistral\.ai$/.test(hostname) && mistral),
    ...learned,
  };
}

export function bodyOf(
  model: string,
  hostname: string,
  { system, tools, messages, sampling, abilities }: Request,
): OpenAI.ChatCompletionCreateParamsStreaming & { cache_control?: object } {
  const quirks = quirksOf(hostname, abilities);
  const alternates = quirks.anyRoleOrder === false;
  const turns = alternates ? mergeUserMessages(messages) : messages;
  const sent: Sent[] = system ? [{ role: 'system', content: system.toWellFormed() }] : [];
  for (const next of turns.flatMap((message) => toOpenAiMessages(message, quirks))) {
    // Mistral refuses a user's message straight after a tool's.
    if (alternates && next.role === 'user' && sent.at(-1)?.role === 'tool') {
      sent.push({ role: 'assistant', content: 'Done.' });
    }
    sent.push(next);
  }
  const stop = (sampling?.stopSequences ?? []).filter(Boolean).slice(0, MAX_STOP_SEQUENCES);
  return {
    model,
    stream: true,
    stream_options: quirks.streamOptions === false ? undefined : { include_usage: true },
    // Claude caches a prompt only when asked to. Its name has this form on OpenRouter.
    ...(/^~?anthropic\//.test(model) &&
      !sampling &&
      quirks.cacheControl !== false && { cache_control: { type: 'ephemeral' } }),
    // OpenAI's reasoning models reject a temperature and stop sequences.
    ...(quirks.maxTokens === false
      ? { max_completion_tokens: sampling?.maxTokens }
      : {
          max_tokens: sampling?.maxTokens,
          temperature: sampling?.temperature,
          stop: stop.length > 0 ? stop : undefined,
        }),
    ...(tools.length > 0 && {
      tools: tools.map((tool) => functionOf(tool, PLAIN_DIALECT)),
      tool_choice: sampling?.toolChoice,
      reasoning_effort: quirks.reasoningWithTools === false ? 'none' : undefined,
    }),
    messages: sent,
  };
}

function toOpenAiMessages(message: Message, quirks: Quirks): Sent[] {
  switch (message.role) {
    case 'user':
      return [userOf(message.parts)];
    case 'assistant':
      return [assistantOf(message.blocks, quirks)];
    case 'results': {
      const answers = message.results.map(({ call, parts }): Sent => ({
        role: 'tool',
        tool_call_id: idOf(call, quirks),
        content: textOf(parts).toWellFormed() || '[The result is an image, which follows.]',
      }));
      // A tool's message can hold only text.
      const images = message.results.flatMap(({ parts }) =>
        parts.filter(({ type }) => type === 'image'),
      );
      const caption: Part = { type: 'text', text: 'The images from those results:' };
      return images.length > 0 ? [...answers, userOf([caption, ...images])] : answers;
    }
  }
}

function userOf(parts: Part[]): Sent {
  // Some endpoints accept only a string as content, so text alone is not sent as a list of parts.
  if (parts.every(({ type }) => type === 'text'))
    return { role: 'user', content: textOf(parts).toWellFormed() };
  const content = parts.map((part): OpenAI.ChatCompletionContentPart =>
    part.type === 'text'
      ? { type: 'text', text: part.text.toWellFormed() }
      : { type: 'image_url', image_url: { url: `data:${part.mediaType};base64,${part.data}` } },
  );
  return { role: 'user', content };
}

function assistantOf(blocks: Block[], quirks: Quirks): Sent {
  const thinking = blocks.find((block) => block.type === 'thinking');
  const { field, details } = thinking?.seal ?? {};
  const calls = callsOf(blocks).map(({ id, name, args, seal }, index) => ({
    id: idOf(id, quirks),
    type: 'function' as const,
    function: { name, arguments: JSON.stringify(args) },
    ...(seal ?? (quirks.gemini && index === 0 ? UNSIGNED : {})),
  }));
  return {
    role: 'assistant',
    content: textOf(blocks).toWellFormed(),
    // Reasoning goes back in the field that it came in.
    ...(details
      ? { reasoning_details: details }
      : typeof field === 'string' && { [field]: thinking?.text }),
    // An endpoint that has missed the field refuses an empty one too.
    ...(quirks.omittedReasoning === false && { reasoning_content: thinking?.text || ' ' }),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

/** Mistral takes only ids of nine letters and digits. */
function idOf(id: string, { anyCallId = true }: Quirks): string {
  return anyCallId ? id : createHash('sha256').update(id).digest('hex').slice(0, 9);
}
