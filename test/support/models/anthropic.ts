// A stand-in for the Messages API that refuses what the real one refuses.
import { createHash, randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { Anthropic } from '@anthropic-ai/sdk';
import { imageSize } from 'image-size';
import { readJson, sendJson } from '../scratch.ts';
import {
  argumentsOf,
  pieces,
  refuse,
  type Dialect,
  type Script,
  type Seen,
  type Step,
} from './script.ts';

export const KEY = 'dummy-key';
export const CLAUDE = 'claude-sonnet-5-6';

type Body = Anthropic.MessageCreateParams;

export const anthropic: Dialect = (script) => async (request, response) => {
  const fail = (status: number, type: string, message: string, retryAfter?: number) =>
    sendJson(
      response,
      status,
      { type: 'error', error: { type, message } },
      retryAfter ? { 'retry-after': retryAfter } : { 'retry-after-ms': '1' },
    );

  if (request.headers.authorization !== `Bearer ${KEY}`)
    return fail(401, 'authentication_error', 'invalid API key');
  if (request.url === `/v1/models/${CLAUDE}`) return sendJson(response, 200, MODEL);
  if (request.url?.startsWith('/v1/models?'))
    return sendJson(response, 200, { data: [MODEL], has_more: false });
  if (request.url !== '/v1/messages') return fail(404, 'not_found_error', 'not found');

  const body = await readJson<Body>(request);
  if (body.model !== CLAUDE) return fail(404, 'not_found_error', `model: ${body.model}`);
  try {
    check(body);
    const step = script.next(seenIn(body), body);
    if (step.status)
      fail(step.status, 'api_error', step.message ?? 'scripted failure', step.retryAfter);
    else await stream(script, step, body, response);
  } catch (error) {
    script.faults.push((error as Error).message);
    fail(400, 'invalid_request_error', (error as Error).message);
  }
};

const supported = (supported: boolean) => ({ supported });
const MODEL = {
  type: 'model',
  id: CLAUDE,
  display_name: 'Claude Sonnet 5.6',
  lifecycle: 'active',
  max_input_tokens: 1_000_000,
  max_tokens: 128_000,
  capabilities: {
    image_input: supported(true),
    effort: { supported: true, low: supported(true) },
    thinking: {
      supported: true,
      types: {
        adaptive: supported(true),
        between_tools: supported(false),
        disabled: supported(false),
        enabled: supported(false),
      },
    },
  },
};

function blocksOf({ content }: Anthropic.MessageParam): Anthropic.ContentBlockParam[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

/** Every block, with those inside tool results. */
function leavesOf(message: Anthropic.MessageParam): Anthropic.ContentBlockParam[] {
  return blocksOf(message).flatMap((block) =>
    block.type === 'tool_result' && Array.isArray(block.content)
      ? [block, ...(block.content as Anthropic.ContentBlockParam[])]
      : [block],
  );
}

const isDeferred = (tool: object) => 'defer_loading' in tool && tool.defer_loading === true;

/** Bound to the system prompt, the tools that are not deferred, every earlier message and the thought itself. */
function signatureOf({ system, tools, messages }: Body, position: number, thought: string) {
  const bound = JSON.stringify([
    system,
    tools?.filter((tool) => !isDeferred(tool)),
    messages.slice(0, position),
    thought,
  ]);
  return createHash('sha256').update(bound).digest('base64');
}

function check(body: Body) {
  const { messages, thinking, tool_choice: choice } = body;
  for (const name of ['temperature', 'top_p', 'top_k'])
    refuse(name in body, `${name} is not accepted`);
  refuse(thinking && thinking.type !== 'adaptive', 'thinking must be adaptive');
  refuse(choice?.type === 'any' || choice?.type === 'tool', 'tool_choice cannot be forced');
  refuse(
    !Number.isInteger(body.max_tokens) || body.max_tokens > MODEL.max_tokens,
    'max_tokens is out of range',
  );
  refuse(messages.at(-1)?.role !== 'user', 'prefill is not supported');

  const tools = (body.tools ?? []) as { name: string; input_schema: Record<string, unknown> }[];
  refuse(new Set(tools.map(({ name }) => name)).size < tools.length, 'tool names must be unique');
  for (const { name, input_schema: schema } of tools) {
    refuse(!/^[\w-]{1,64}$/.test(name), `bad tool name ${name}`);
    refuse(
      schema.type !== 'object' || (schema.oneOf ?? schema.anyOf ?? schema.allOf),
      `bad schema root in ${name}`,
    );
  }

  const references = (messages.flatMap(leavesOf) as { tool_name?: string }[]).flatMap(
    ({ tool_name }) => tool_name ?? [],
  );
  for (const name of references)
    refuse(!tools.some((tool) => tool.name === name), `the reference to ${name} has no definition`);

  const ids = new Set<string>();
  const images = messages.flatMap(leavesOf).filter((block) => block.type === 'image');
  let open: string[] = [];
  for (const [position, message] of messages.entries()) {
    const blocks = blocksOf(message);
    refuse(blocks.length === 0, `messages.${position} is empty`);
    const results = blocks.filter((block) => block.type === 'tool_result');
    refuse(
      results.some((result, index) => blocks[index] !== result),
      'tool results must come first',
    );
    refuse(
      results.some(
        ({ is_error, content }) =>
          is_error && Array.isArray(content) && content.some(({ type }) => type !== 'text'),
      ),
      'a failed result holds only text',
    );
    const answered = results.map((result) => result.tool_use_id);
    refuse(
      answered.toSorted().join() !== open.toSorted().join(),
      `messages.${position} must answer exactly [${open.join()}]`,
    );
    open = blocks.flatMap((block) => (block.type === 'tool_use' ? [block.id] : []));

    for (const block of leavesOf(message)) {
      if (block.type === 'text')
        refuse(!block.text.trim() || !block.text.isWellFormed(), 'blank or broken text');
      if (block.type === 'thinking')
        refuse(
          block.signature !== signatureOf(body, position, block.thinking),
          'invalid signature',
        );
      if (block.type === 'tool_use') {
        refuse(
          ids.has(block.id) || !/^[\w-]+$/.test(block.id),
          'tool_use ids must be unique and plain',
        );
        ids.add(block.id);
      }
      if (block.type === 'image' && block.source.type === 'base64') {
        const { type, width, height } = imageSize(Buffer.from(block.source.data, 'base64'));
        refuse(!/^(jpg|png|gif|webp)$/.test(type ?? ''), 'unsupported image');
        refuse(
          block.source.media_type !== `image/${type === 'jpg' ? 'jpeg' : String(type)}`,
          'mislabelled image',
        );
        refuse(block.source.data.length > 10 * 2 ** 20, 'image too large');
        refuse(
          Math.max(width, height) > (images.length > 20 ? 2000 : 8000),
          'image has too many pixels',
        );
      }
    }
  }
}

function seenIn(body: Body): Seen {
  const texts = (blocks: { type: string; text?: string }[]) =>
    blocks.flatMap(({ text }) => text ?? []);
  return {
    system: typeof body.system === 'string' ? body.system : '',
    // The model sees a deferred tool only where a result refers to it.
    tools: ((body.tools ?? []) as Anthropic.Tool[])
      .filter(
        (tool) =>
          !isDeferred(tool) || JSON.stringify(body.messages).includes(`"tool_name":"${tool.name}"`),
      )
      .map(({ name }) => name),
    user: body.messages
      .filter(({ role }) => role === 'user')
      .flatMap((message) => texts(blocksOf(message))),
    results: blocksOf(body.messages.at(-1)!).flatMap((block) =>
      block.type === 'tool_result' && Array.isArray(block.content)
        ? [texts(block.content).join('\n')]
        : [],
    ),
    images: body.messages.flatMap(leavesOf).filter(({ type }) => type === 'image').length,
    maxTokens: body.max_tokens,
  };
}

async function stream(script: Script, step: Step, body: Body, response: ServerResponse) {
  const send = (type: string, data = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  let index = 0;
  const block = async (start: object, deltas: object[], more?: Step['more']) => {
    send('content_block_start', { index, content_block: start });
    for (const delta of deltas) send('content_block_delta', { index, delta });
    for await (const text of more ?? [])
      send('content_block_delta', { index, delta: { type: 'text_delta', text } });
    send('content_block_stop', { index: index++ });
  };

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const cached = body.cache_control ? 70 : 0;
  const usage = {
    input_tokens: (step.inputTokens ?? 100) - cached,
    cache_read_input_tokens: cached,
    cache_creation_input_tokens: 0,
    output_tokens: 1,
  };
  send('message_start', {
    message: {
      id: 'msg_1',
      type: 'message',
      role: 'assistant',
      model: body.model,
      content: [],
      usage,
    },
  });
  if (step.thinking !== undefined) {
    await block({ type: 'thinking', thinking: '', signature: '' }, [
      ...pieces(step.thinking).map((thinking) => ({ type: 'thinking_delta', thinking })),
      {
        type: 'signature_delta',
        signature: signatureOf(body, body.messages.length, step.thinking),
      },
    ]);
  }
  if (step.text !== undefined)
    await block(
      { type: 'text', text: '' },
      pieces(step.text).map((text) => ({ type: 'text_delta', text })),
      step.more,
    );
  for (const call of step.calls ?? []) {
    await block(
      {
        type: 'tool_use',
        id: step.ids?.[step.calls!.indexOf(call)] ?? `toolu_${randomUUID().slice(0, 8)}`,
        name: call[0],
        input: {},
      },
      pieces(argumentsOf(call)).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    );
  }

  if (step.end === 'hang') return script.hang(response);
  if (step.end === 'error')
    send('error', {
      error: step.error ?? { type: 'invalid_request_error', message: 'Output blocked' },
    });
  else if (step.end !== 'drop') {
    const stop_reason =
      step.end === 'length' ? 'max_tokens' : (step.end ?? (step.calls ? 'tool_use' : 'end_turn'));
    send('message_delta', {
      delta: { stop_reason: step.stopReason ?? stop_reason },
      usage: { input_tokens: null, output_tokens: 20 },
    });
    send('message_stop');
  }
  response.end();
}
