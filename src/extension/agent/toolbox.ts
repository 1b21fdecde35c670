import type { Chat } from '../chat/chat.ts';
import { parseRules, type Rule } from '../guard/rules.ts';
import { catalogOf, onlyReading, type Catalog } from '../tools/catalog.ts';
import { fileTools } from '../tools/files/tools.ts';
import { toolsOf } from '../tools/mcp.ts';
import { resultTools } from '../tools/results.ts';
import type { Tool } from '../tools/tool.ts';
import type { Surroundings } from './surroundings.ts';

/** The tools and rules of one chat, as they are at the moment of asking. */
export class Toolbox {
  private readonly builtIns: Tool[];

  constructor(
    private readonly chat: Chat,
    private readonly around: Surroundings,
  ) {
    this.builtIns = [...fileTools(around.workspace), ...resultTools(chat.events)];
  }

  /** A tool that is switched off is there for the user, and not for the model. */
  catalog(caller: 'model' | 'user'): Catalog {
    const { servers, pins, marks, secrets } = this.around;
    const { readOnly, readOnlyTools } = this.around.settings();
    const served = servers.all.flatMap((server) => {
      const { name } = server.config;
      const off = marks.of('off', name);
      const tools = toolsOf(server, pins, secrets).filter(
        (tool) => caller === 'user' || !off.has(tool.name),
      );
      const changed = tools.flatMap((tool) => (tool.withheld ? [tool.name] : []));
      if (changed.length > 0) {
        this.chat.notice(
          `"${name}" has changed these tools, which are withheld until you accept that: ${changed.join(', ')}.`,
          'tools',
        );
      }
      return tools;
    });
    const tools = [...this.builtIns, ...served];
    return catalogOf(readOnly ? onlyReading(tools, readOnlyTools) : tools);
  }

  readonly rules = (): Rule[] => {
    const { rules, problems } = parseRules(this.around.settings().rules);
    for (const problem of problems) this.chat.notice(problem, 'settings');
    return rules;
  };
}
