// Gives the flow check what it has to know of one call: whether its tool can send, and to where.
import { isJsonObject, type JsonObject } from '../../../base/json.ts';
import { memoize } from '../../../base/memoize.ts';
import { parsePattern } from '../../../sandbox/network/hosts.ts';
import { judgeHost } from '../../../sandbox/network/judge-host.ts';
import type { Chat } from '../../chat/chat.ts';
import type { Result } from '../../chat/events.ts';
import type { FlowDanger } from '../../chat/reasons.ts';
import { isTrusted } from '../../permissions/decision.ts';
import { checkServerCall } from '../../permissions/flow/check-calls.ts';
import { checkCommand, checkConnection } from '../../permissions/flow/check-commands.ts';
import { commandLineOf } from '../../permissions/flow/command-line.ts';
import { Origins } from '../../permissions/flow/origins.ts';
import { outgoingOf } from '../../permissions/flow/outgoing.ts';
import type { GateContext } from '../gate-context.ts';
import type { Tool } from '../tool.ts';
import { grantedHosts } from './host-requests.ts';

const originsOf = memoize<Chat, Origins>(() => new Origins());
const choicesIn = memoize((schema: JsonObject) => new Set(listedValues(schema)));

export class CallFlow {
  /** A result that arrives after the model has written the call cannot have decided anything about it. */
  private readonly end: number;
  private checked: { args: JsonObject; dangers: FlowDanger[] } | undefined;

  constructor(private readonly context: GateContext) {
    this.end = context.chat.log.length;
  }

  dangers(tool: Tool, args: JsonObject): FlowDanger[] {
    if (!this.applies || !this.canSend(tool)) return [];
    if (this.checked?.args !== args) this.checked = { args, dangers: this.check(tool, args) };
    const { dangers } = this.checked;
    // A command's connection to any other host gets a card of its own, which has the same facts.
    return tool.builtIn
      ? dangers.filter(({ destination }) => this.reaches(tool, destination))
      : dangers;
  }

  /** Returns why a command has to ask about a host that it is allowed to reach, if it has to. */
  dangerOfHost(tool: Tool, args: JsonObject, host: string): FlowDanger | undefined {
    if (!this.applies || tool.acts !== 'command') return undefined;
    const { ledger, chat } = this.context;
    const [danger] = checkConnection(commandLineOf(String(args.command)), host, this.origins);
    return danger && !isTrusted(ledger.here(chat.log.id), tool, danger) ? danger : undefined;
  }

  /** Records whether a server could have got its result from outside, unless the server has said so. */
  label(tool: Tool, result: Result): Result {
    if (tool.builtIn || result.labels?.integrity) return result;
    const isLocal = tool.hints?.isLocal && !result.hosts;
    if (!isLocal && !this.canSend(tool)) return result;
    return {
      ...result,
      labels: { ...result.labels, integrity: isLocal ? 'trusted' : 'untrusted' },
    };
  }

  /** An app is its server's own code, and tells that server nothing that it could not know. */
  private get applies(): boolean {
    return this.context.caller === 'model' && this.context.flow().enabled;
  }

  private get origins(): Origins {
    const { chat, flow } = this.context;
    const origins = originsOf(chat);
    origins.catchUp(chat.events, this.end, flow().instructions);
    return origins;
  }

  private check(tool: Tool, args: JsonObject): FlowDanger[] {
    if (tool.acts === 'command') {
      const line = commandLineOf(String(args.command));
      const isLeftToFilter = line.kind === 'other' && !line.hasClient && tool.network?.() !== true;
      const own = this.context.chat.live.commands.flatMap(({ ports }) => ports);
      const links = line.links.filter(
        ({ key }) => !own.includes(Number(/^localhost:(\d+)/.exec(key)?.[1])),
      );
      return isLeftToFilter || links.length === 0
        ? []
        : checkCommand({ ...line, links }, this.origins);
    }
    const { server, name, effect, schema, hints } = tool;
    if (this.origins.isRepeat({ server, tool: name, args })) return [];
    const outgoing = outgoingOf(name, args, effect === 'read' || hints?.readOnly);
    const readsFiles = hints?.readsFiles ?? false;
    return checkServerCall(
      { ...outgoing, server, args, choices: choicesIn(schema), readsFiles },
      this.origins,
    );
  }

  /** A sandbox that has to ask about every host sends nothing unasked. */
  private canSend(tool: Tool): boolean {
    const network = tool.network?.() ?? false;
    if (tool.hints?.isLocal) return false;
    return typeof network === 'boolean' ? network : !network.ask || this.granted(tool).length > 0;
  }

  private reaches(tool: Tool, host: string): boolean {
    const [network = false, granted] = [tool.network?.(), this.granted(tool)];
    if (typeof network === 'boolean') return network;
    const ports = [...granted, ...network.lists.flat()].map(
      (each) => parsePattern(each)?.port ?? 443,
    );
    return [443, ...ports].some((port) => judgeHost(network, granted, { host, port }) === 'allow');
  }

  private granted(tool: Tool): string[] {
    return grantedHosts(this.context.ledger, this.context.chat, tool);
  }
}

function listedValues(schema: unknown): string[] {
  if (Array.isArray(schema)) return schema.flatMap(listedValues);
  if (!isJsonObject(schema)) return [];
  const own = [schema.enum, schema.const, schema.default].flat();
  const listed = own.flatMap((each) =>
    ['string', 'number'].includes(typeof each) ? String(each) : [],
  );
  return [...listed, ...Object.values(schema).flatMap(listedValues)];
}
