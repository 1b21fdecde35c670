import { untilAborted } from '../../mcp/abort.ts';
import { BUILT_IN_SERVER } from '../../mcp/config.ts';
import { messageOf } from '../../mcp/errors.ts';
import { UnknownOutcome } from '../../mcp/host.ts';
import { textResult, type Call, type Offer, type Result } from '../chat/events.ts';
import { approve, type Authority } from './approval.ts';
import { offersOf, type Catalog } from './catalog.ts';
import { unknownTool, unreadableCall } from './objections.ts';
import type { Tool } from './tool.ts';

export interface Gate extends Authority {
  catalog: Catalog;
}

/**
 * The one path from calls to results. The calls run in parallel, and each gets exactly one result.
 * Rejects only when the log cannot be written, and even then not before every call has settled.
 */
export async function passAll(calls: readonly Call[], gate: Gate): Promise<void> {
  const passes = calls.map(async (call) => {
    gate.chat.append({ type: 'result', call: call.id, ...(await attempt(call, gate)) });
  });
  await Promise.allSettled(passes);
  await Promise.all(passes);
}

async function attempt(call: Call, gate: Gate): Promise<Result> {
  const { chat, catalog, signal } = gate;
  if (call.unparsed !== undefined) return textResult('error', unreadableCall(call.unparsed));
  const tool = catalog.get(call.name);
  if (!tool) {
    const offered = chat.events.findLast((event) => event.type === 'setup')?.tools ?? [];
    const searchable = offersOf(catalog, gate.rules()).filter(
      ({ server }) => server !== BUILT_IN_SERVER,
    );
    const namesOf = (offers: Offer[]): string[] => [...new Set(offers.map(({ name }) => name))];
    return textResult(
      'error',
      unknownTool(call.name, namesOf(offered), namesOf([...offered, ...searchable])),
    );
  }

  const verdict = await approve(call.id, tool, call.args, gate);
  if ('outcome' in verdict) return verdict;
  if (signal.aborted) return textResult('stopped', 'The turn was stopped before this ran.');

  const { args, edited } = verdict;
  chat.append({ type: 'run', call: call.id });
  const began = Date.now();
  const { parts, ...result } = await run({ ...call, args }, tool, gate);
  const note = {
    type: 'text',
    text: `[The user changed the arguments to ${JSON.stringify(args)}]`,
  } as const;
  return { ...result, parts: edited ? [...parts, note] : parts, ms: Date.now() - began };
}

async function run(call: Call, tool: Tool, { chat, signal }: Gate): Promise<Result> {
  try {
    const running = tool.run(call.args, {
      call: call.id,
      chat: chat.log.id,
      signal,
      // While the server or the model works.
      onWire: (message) => setImmediate(() => chat.traceExchange(call.id, message)),
      onProgress: (progress) => chat.report(call.id, progress),
    });
    return await untilAborted(running, signal);
  } catch (error) {
    if (signal.aborted) {
      return textResult('stopped', 'The turn was stopped while this ran. The outcome is unknown.');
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
