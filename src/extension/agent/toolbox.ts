import type { Chat } from '../chat/chat.ts';
import { parseRules, type Rule } from '../guard/rules.ts';
import { catalogOf, onlyReading, type Catalog } from '../tools/catalog.ts';
import { fileTools } from '../tools/files/tools.ts';
import { toolsOf } from '../tools/mcp.ts';
import { resultTools } from '../tools/results.ts';
import type { Tool } from '../tools/tool.ts';
import type { Surroundings } from './surroundings.ts';

export interface Setting {
  chat: Chat;
  around: Surroundings;
}

const builtIns = new WeakMap<Chat, Tool[]>();

/** As it is at the moment of asking. A tool that is switched off is there for the user, and not for the model. */
export function catalogFor({ chat, around }: Setting, caller: 'model' | 'user'): Catalog {
  const { servers, pins, marks, secrets, workspace } = around;
  const { readOnly, readOnlyTools } = around.settings();
  const own = builtIns.get(chat) ?? [...fileTools(workspace), ...resultTools(chat.events)];
  builtIns.set(chat, own);
  const served = servers.all.flatMap((server) => {
    const { name } = server.config;
    const off = marks.of('off', name);
    const tools = toolsOf(server, pins, secrets).filter(
      (tool) => caller === 'user' || !off.has(tool.name),
    );
    const changed = tools.flatMap((tool) => (tool.withheld ? [tool.name] : []));
    if (changed.length > 0) {
      chat.notice(
        `"${name}" has changed these tools, which are withheld until you accept that: ${changed.join(', ')}.`,
        'tools',
      );
    }
    return tools;
  });
  const tools = [...own, ...served];
  return catalogOf(readOnly ? onlyReading(tools, readOnlyTools) : tools);
}

export function rulesFor({ chat, around }: Setting): Rule[] {
  const { rules, problems } = parseRules(around.settings().rules);
  for (const problem of problems) chat.notice(problem, 'settings');
  return rules;
}
