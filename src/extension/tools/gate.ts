import { untilAborted } from '../../mcp/abort.ts';
import { UnknownOutcome } from '../../mcp/host.ts';
import type { Chat } from '../chat/chat.ts';
import { textResult, type Call, type Result } from '../chat/events.ts';
import { messageOf } from '../chat/failure.ts';
import { decide, type Rule } from '../guard/rules.ts';
import type { Secrets } from '../guard/secrets.ts';
import type { Catalog } from './catalog.ts';
import { argumentsFor, unknownTool, unreadableCall } from './objections.ts';
import type { Tool } from './tool.ts';

export interface Gate {
  chat: Chat;
  catalog: Catalog;
  rules: readonly Rule[];
  secrets: Secrets;
  signal: AbortSignal;
}

/**
 * The one path from calls to results. The calls run in parallel, and each gets exactly one result.
 * Rejects only when the log cannot be written, and even then not before every call has settled.
 */
export async function passAll(calls: readonly Call[], gate: Gate): Promise<void> {
  const passes = calls.map(async (call) => {
    const result = await attempt(call, gate);
    const parts = result.parts.map((part) =>
      part.type === 'text' ? { ...part, text: gate.secrets.redact(part.text) } : part,
    );
    gate.chat.append({ type: 'result', call: call.id, ...result, parts });
  });
  await Promise.allSettled(passes);
  await Promise.all(passes);
}

async function attempt(call: Call, gate: Gate): Promise<Result> {
  const { chat, catalog, rules, signal } = gate;
  if (call.unparsed !== undefined) return textResult('error', unreadableCall(call.unparsed));
  const tool = catalog.get(call.name);
  if (!tool) {
    const offered = chat.events.findLast((event) => event.type === 'setup')?.tools ?? [];
    return textResult(
      'error',
      unknownTool(
        call.name,
        offered.map(({ name }) => name),
      ),
    );
  }
  const args = argumentsFor(call, tool);
  if (typeof args === 'string') return textResult('error', args);

  const { server, name, builtIn } = tool;
  const decision = decide(rules, { server, tool: name, args, builtIn });
  chat.append({
    type: 'decision',
    call: call.id,
    ...decision,
    ...(args !== call.args && { args }),
  });
  if (decision.action === 'deny') {
    return textResult('denied', "The user's rules deny this call. Do not try to work around them.");
  }

  const allowed =
    decision.action === 'allow' ||
    (await chat.ask({ type: 'call', call: call.id }, signal).catch(() => undefined))?.type ===
      'call';
  if (signal.aborted) return textResult('stopped', 'The user stopped the turn before this ran.');
  if (!allowed) return textResult('denied', 'The user denied this call.');

  chat.append({ type: 'run', call: call.id });
  const began = Date.now();
  return { ...(await run({ ...call, args }, tool, gate)), ms: Date.now() - began };
}

async function run(call: Call, tool: Tool, { chat, signal }: Gate): Promise<Result> {
  try {
    const running = tool.run(call.args, {
      call: call.id,
      signal,
      onProgress: (progress) => chat.report(call.id, progress),
    });
    return await untilAborted(running, signal);
  } catch (error) {
    if (signal.aborted) {
      return textResult(
        'stopped',
        'The user stopped the turn while this ran. The outcome is unknown.',
      );
    }
    if (error instanceof UnknownOutcome) {
      return textResult(
        'unknown',
        `${error.message}\nThe outcome is unknown: the call may have taken effect.`,
      );
    }
    return textResult('error', messageOf(error));
  }
}
