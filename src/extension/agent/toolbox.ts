import { remembered } from '../../mcp/remembered.ts';
import type { Chat } from '../chat/chat.ts';
import { parseRules, type Rule } from '../guard/rules.ts';
import type { Authority } from '../tools/approval.ts';
import { catalogOf, offersOf, onlyReading, type Catalog } from '../tools/catalog.ts';
import { fileTools } from '../tools/files/tools.ts';
import { toolsOf } from '../tools/mcp.ts';
import { resultTools } from '../tools/results.ts';
import type { Caller, Tool } from '../tools/tool.ts';
import type { Surroundings } from './surroundings.ts';
import { searchTool } from '../tools/search.ts';

export interface Scene {
  chat: Chat;
  around: Surroundings;
}

const builtInsOf = remembered((scene: Scene): Tool[] => [
  ...fileTools(scene.around.workspace),
  ...resultTools(scene.chat.events),
  searchTool(() => offersOf(catalogFor(scene, 'model'), rulesFor(scene))),
]);

/** As it is at the moment of asking. A tool that is switched off is there for the user, and not for the model. */
export function catalogFor(scene: Scene, caller: Caller): Catalog {
  const { chat, around } = scene;
  const { servers, pins, marks, secrets } = around;
  const { readOnly, readOnlyTools } = around.settings();

  const served = servers.all.flatMap((server) => {
    const { name } = server.config;
    const [off, favourites] = [marks.of('off', name), marks.of('favourite', name)];
    const tools = toolsOf(server, pins, secrets, caller).filter(
      (tool) => caller !== 'model' || !off.has(tool.name),
    );
    const changed = tools.flatMap((tool) => (tool.withheld ? [tool.name] : []));
    if (changed.length > 0) {
      chat.notice(
        `"${name}" has changed these tools, which are withheld until you accept that: ${changed.join(', ')}.`,
        'tools',
      );
    }
    return tools.map((tool) => (favourites.has(tool.name) ? { ...tool, favourite: true } : tool));
  });
  const tools = [...builtInsOf(scene), ...served];
  return catalogOf(readOnly ? onlyReading(tools, readOnlyTools) : tools);
}

function rulesFor({ chat, around }: Scene): Rule[] {
  const { rules, problems } = parseRules(around.settings().rules);
  for (const problem of problems) chat.notice(problem, 'settings');
  return rules;
}

export function authorityOf(scene: Scene, signal: AbortSignal): Authority {
  return {
    chat: scene.chat,
    grants: scene.around.grants,
    rules: () => rulesFor(scene),
    signal,
  };
}
