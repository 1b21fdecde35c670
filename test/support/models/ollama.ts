// A stand-in for Ollama's native API, which refuses what 0.24 refuses.
import type { ServerResponse } from 'node:http';
import type { ChatRequest } from 'ollama';
import { parseJson } from '../../../src/base/json.ts';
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

export const OLLAMA_MODEL = 'tiny:1b';

type Body = Required<ChatRequest> & { name: string; truncate?: boolean; shift?: boolean };

export function ollamaWith(installed: string[]): Dialect {
  return (script) => async (request, response) => {
    const fail = (status: number, error: string) => sendJson(response, status, { error });
    if (request.url === '/api/tags')
      return sendJson(response, 200, { models: installed.map((name) => ({ name })) });
    if (request.url === '/api/ps')
      return sendJson(response, 200, {
        models: script.seen.length > 0 ? [{ name: OLLAMA_MODEL }] : [],
      });

    const body = await readJson<Body | null>(request);
    if (!body) return fail(404, '404 page not found');
    if (request.url === '/api/pull') return pull(script, body.name, installed, response);
    if (!installed.includes(body.model)) return fail(404, `model '${body.model}' not found`);
    const { window, tools, images } = script.traits;
    if (request.url === '/api/show') {
      return sendJson(response, 200, {
        capabilities: ['completion', 'thinking', tools && 'tools', images && 'vision'].filter(
          Boolean,
        ),
        model_info: { 'general.architecture': 'llama', 'llama.context_length': window },
        parameters: 'min_p                          0.2',
      });
    }
    try {
      refuse(
        body.truncate !== false || body.shift !== false || !body.options.num_ctx,
        'the prompt could be cut silently',
      );
      refuse(!tools && body.tools.length > 0, `${body.model} does not support tools`);
      refuse(
        /"properties":\{[^{}]*:(true|false)[,}]/.test(JSON.stringify(body.tools)),
        'cannot unmarshal bool',
      );
      refuse(/"(\$ref|oneOf)":/.test(JSON.stringify(body.tools)), 'this schema would be emptied');
      const step = script.next(seenIn(body), body);
      if (step.body) sendJson(response, step.status ?? 400, step.body);
      else if (step.status) fail(step.status, step.message ?? 'scripted failure');
      else stream(script, step, response);
    } catch (error) {
      script.faults.push((error as Error).message);
      fail(400, (error as Error).message);
    }
  };
}

export const ollama = ollamaWith([OLLAMA_MODEL]);

function seenIn({ messages, tools, options }: Body): Seen {
  const said = (role: string, from = 0) =>
    messages.slice(from).flatMap((message) => (message.role === role ? [message.content] : []));
  return {
    system: said('system').join(),
    tools: tools.map((tool) => tool.function.name!),
    user: said('user'),
    results: said(
      'tool',
      messages.findLastIndex(({ role }) => role === 'assistant'),
    ),
    images: messages.reduce((sum, { images = [] }) => sum + images.length, 0),
    maxTokens: options.num_predict,
  };
}

function lines(response: ServerResponse) {
  response.writeHead(200, { 'content-type': 'application/x-ndjson' });
  return (line: object) => response.write(`${JSON.stringify(line)}\n`);
}

function stream(script: Script, step: Step, response: ServerResponse) {
  const send = lines(response);
  const say = (message: object) =>
    send({ message: { role: 'assistant', content: '', ...message }, done: false });
  for (const thinking of pieces(step.thinking ?? '')) say({ thinking });
  for (const content of pieces(step.text ?? '')) say({ content });
  for (const call of step.calls ?? []) {
    say({
      tool_calls: [{ function: { name: call[0], arguments: parseJson(argumentsOf(call)) } }],
    });
  }
  if (step.end === 'hang') return script.hang(response);
  if (step.end === 'error') send({ error: step.message ?? 'Output blocked' });
  else if (step.end !== 'drop') {
    send({
      done: true,
      done_reason: step.end ?? 'stop',
      prompt_eval_count: step.inputTokens ?? 100,
      eval_count: 20,
    });
  }
  response.end();
}

/** Stops half way, until `script.finishPull` is called. */
function pull(script: Script, model: string, installed: string[], response: ServerResponse) {
  const send = lines(response);
  send({ status: 'pulling manifest' });
  if (!model.includes(':'))
    return void response.end(`{"error":"pull model manifest: file does not exist"}\n`);
  const layer = { status: 'pulling 1', digest: 'sha256:1', total: 2e9 };
  send({ ...layer, completed: 1e9 });
  script.finishPull = () => {
    installed.push(model);
    send({ ...layer, completed: 2e9 });
    send({ status: 'success' });
    response.end();
  };
}
