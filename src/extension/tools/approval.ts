// Whether a call may run: by the rules, the user's grants, and the user.
import type { JsonObject } from '../../mcp/json.ts';
import type { Chat } from '../chat/chat.ts';
import { textResult, type EventOf, type Result } from '../chat/events.ts';
import type { Grants } from '../guard/grants.ts';
import { decide, type Rule } from '../guard/rules.ts';
import { REDACTED } from '../guard/secrets.ts';
import { argumentsFor } from './objections.ts';
import type { Tool } from './tool.ts';

export interface Authority {
  chat: Chat;
  grants: Grants;
  rules: () => readonly Rule[];
  signal: AbortSignal;
}

type Decision = Pick<EventOf<'decision'>, 'action' | 'rule' | 'reason'>;

export type Verdict = { args: JsonObject; edited: boolean } | Result;

/** Resolves to the very arguments that may run, or to the result of a call that will not. */
export async function approve(
  call: string,
  tool: Tool,
  written: JsonObject,
  authority: Authority,
): Promise<Verdict> {
  const { chat, grants, signal } = authority;
  let args = argumentsFor(written, tool);
  if (typeof args === 'string') return textResult('error', args);
  const judge = (args: JsonObject, edited: boolean): Decision => {
    const decision = decisionOn(tool, args, authority);
    chat.append({
      type: 'decision',
      call,
      ...decision,
      ...(args !== written && { args }),
      ...(edited && { edited }),
    });
    return decision;
  };

  let decision = judge(args, false);
  let edited = false;
  for (let problem: string | undefined; decision.action === 'ask';) {
    // A grant would not outrank whatever asks here.
    const standing = !decision.rule && !decision.reason;
    const answer = await chat
      .ask({ type: 'call', call, standing, problem }, signal)
      .catch(() => undefined);
    if (!answer) return textResult('stopped', 'The turn was stopped before this ran.');
    if (answer.type === 'deny')
      return textResult(
        'denied',
        `The user denied this call.${answer.reason ? ` They say: ${answer.reason}` : ''}`,
      );

    const changed = answer.args && argumentsFor(answer.args, tool);
    if (typeof changed === 'string') {
      problem = changed
        .split('\n')
        .filter((line) => line.startsWith('- '))
        .join('\n');
      continue;
    }
    if (changed) [args, edited, decision] = [changed, true, judge(changed, true)];
    if (standing && answer.scope) {
      grants.add({
        type: 'tool',
        server: tool.server,
        identity: tool.identity,
        tool: tool.name,
        chat: answer.scope === 'chat' ? chat.log.id : undefined,
      });
    }
    break;
  }
  if (decision.action !== 'deny') return { args, edited };
  return textResult(
    'denied',
    tool.withheld ?? "The user's rules deny this call. Do not try to work around them.",
  );
}

function decisionOn(tool: Tool, args: JsonObject, { chat, rules, grants }: Authority): Decision {
  const { server, name, builtIn, identity, withheld } = tool;
  if (withheld) return { action: 'deny', reason: withheld };
  const ruled = decide(rules(), { server, tool: name, args, builtIn });
  if (ruled.action === 'deny') return ruled;
  const danger = dangerIn(tool, args, chat.redact);
  if (danger) return { action: 'ask', reason: danger };
  const grant = ruled.rule
    ? undefined
    : grants.of('tool', identity, chat.log.id).find((grant) => grant.tool === name);
  return grant
    ? { action: 'allow', reason: `You allowed it in this ${grant.chat ? 'chat' : 'workspace'}.` }
    : ruled;
}

/** What always asks, whatever allows the tool. */
function dangerIn(tool: Tool, args: JsonObject, redact: <T>(value: T) => T): string | undefined {
  if (redact(args) !== args) return `The arguments hold a secret, shown here as ${REDACTED}.`;
  if (JSON.stringify(args).includes(REDACTED))
    return `The arguments hold ${REDACTED}, which could overwrite a real value.`;
  const outside = tool.pathOutside?.(args);
  return outside === undefined
    ? undefined
    : `The server is not confined, and ${outside} is outside its roots.`;
}
