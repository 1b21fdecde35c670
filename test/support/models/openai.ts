// Stand-ins for Chat Completions, with the refusals of OpenAI, llama.cpp and LM Studio together.
import type { ServerResponse } from 'node:http';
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

export const OPENAI_MODEL = 'acme/tiny';

interface Body {
  model: string;
  max_tokens?: number;
  stream_options?: { include_usage: boolean };
  tools?: { function: { name: string; parameters: { properties?: object } } }[];
  messages: {
    role: string;
    content: string | { type: string; text?: string }[];
    tool_call_id?: string;
    tool_calls?: { id: string; function: { arguments: string } }[];
  }[];
}

function compatible(listPath: string, list: (traits: Script['traits']) => object): Dialect {
  return (script) => async (request, response) => {
    const fail = (status: number, message: string) =>
      sendJson(response, status, { error: { message } }, { 'retry-after-ms': '1' });
    if (request.url === listPath) return sendJson(response, 200, list(script.traits));
    if (request.url !== '/v1/chat/completions') return fail(404, 'not found');

    const body = await readJson<Body>(request);
    if (body.model !== OPENAI_MODEL) return fail(404, `The model ${body.model} does not exist`);
    try {
      check(body);
      const step = script.next(seenIn(body), body);
      if (step.body) sendJson(response, step.status ?? 400, step.body);
      else if (step.status) fail(step.status, step.message ?? 'scripted failure');
      else stream(script, step, body, response);
    } catch (error) {
      script.faults.push((error as Error).message);
      fail(400, (error as Error).message);
    }
  };
}

/** Describes its model as OpenRouter does. */
export const openai = compatible('/v1/models', ({ window, tools, images }) => ({
  data: [
    {
      id: OPENAI_MODEL,
      context_length: window,
      supported_parameters: tools ? ['tools'] : [],
      architecture: { input_modalities: images ? ['text', 'image'] : ['text'] },
    },
  ],
}));

export const lmstudio = compatible('/api/v1/models', ({ window, tools, images }) => ({
  models: [
    { type: 'embedding', key: 'embed', loaded_instances: [] },
    {
      type: 'llm',
      key: OPENAI_MODEL,
      max_context_length: 2 * window,
      loaded_instances: [{ id: OPENAI_MODEL, config: { context_length: window } }],
      capabilities: { vision: images, trained_for_tool_use: tools },
    },
  ],
}));

/** Says nothing about its models. */
export const undescribed = compatible('', () => ({}));

function check({ tools, messages }: Body) {
  refuse(tools?.length === 0, 'tools is too short');
  for (const { function: tool } of tools ?? []) {
    refuse(!tool.parameters.properties, `${tool.name} needs properties`);
    refuse(/"pattern":"[^^]/.test(JSON.stringify(tool)), 'a pattern must be anchored');
  }
  let open: string[] = [];
  for (const { role, content, tool_call_id: answered, tool_calls: calls = [] } of messages) {
    if (role === 'tool')
      refuse(answered !== open.shift() || typeof content !== 'string', 'bad tool message');
    else {
      refuse(open.length > 0, 'a call has no result');
      open = calls.map(({ id }) => id);
    }
    for (const call of calls) JSON.parse(call.function.arguments);
  }
}

function seenIn({ messages, tools = [], max_tokens: maxTokens }: Body): Seen {
  const partsOf = ({ content }: Body['messages'][number]) =>
    typeof content === 'string' ? [{ type: 'text', text: content }] : content;
  const said = (role: string, from = 0) =>
    messages
      .slice(from)
      .filter((message) => message.role === role)
      .flatMap(partsOf)
      .flatMap(({ text }) => text ?? []);
  return {
    system: said('system').join(),
    tools: tools.map((tool) => tool.function.name),
    user: said('user'),
    results: said(
      'tool',
      messages.findLastIndex(({ role }) => role === 'assistant'),
    ),
    images: messages.flatMap(partsOf).filter(({ type }) => type === 'image_url').length,
    maxTokens,
  };
}

function stream(script: Script, step: Step, body: Body, response: ServerResponse) {
  const send = (chunk: object) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
  const say = (delta: object, finish_reason: string | null = null) =>
    send({ choices: [{ index: 0, delta, finish_reason }] });
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  say({ role: 'assistant' });
  for (const reasoning_content of pieces(step.thinking ?? '')) say({ reasoning_content });
  for (const content of pieces(step.text ?? '')) say({ content });
  for (const [index, call] of (step.calls ?? []).entries()) {
    say({
      tool_calls: [{ index, id: `call_${index}`, type: 'function', function: { name: call[0] } }],
    });
    for (const piece of pieces(argumentsOf(call)))
      say({ tool_calls: [{ index, function: { arguments: piece } }] });
  }
  if (step.end === 'hang') return script.hang(response);
  if (step.end === 'error') send({ error: step.error ?? { message: 'Output blocked' } });
  else if (step.end !== 'drop') {
    say(
      {},
      step.end === 'refusal'
        ? 'content_filter'
        : (step.stopReason ?? step.end ?? (step.calls ? 'tool_calls' : 'stop')),
    );
    if (body.stream_options?.include_usage)
      send({
        choices: [],
        usage: { prompt_tokens: step.inputTokens ?? 100, completion_tokens: 20 },
      });
    response.write('data: [DONE]\n\n');
  }
  response.end();
}
