import type { OfferedTool } from '../chat/events.ts';
import { coversEdits } from './commands/availability.ts';
import { commandTools, type CommandToolsContext } from './commands/tools.ts';
import { delegateTool, type RunChild } from './delegate.ts';
import { editTools } from './edits/tools.ts';
import { fileTools } from './files/tools.ts';
import { languageTools, reportingErrors } from './language/tools.ts';
import { resultTools } from './results.ts';
import { searchTool } from './tool-search/search-tools.ts';
import type { Tool } from './tool.ts';

/** What the built-in tools of one chat work on. */
export interface BuiltInContext extends CommandToolsContext {
  offeredTools: () => OfferedTool[];
  runChild: RunChild;
}

/** Every built-in tool. A tool that is added here is offered, gated and logged like the rest. */
export function builtInTools(context: BuiltInContext): Tool[] {
  return [
    ...fileTools(context.workspace, context.secrets, context.events),
    ...languageTools(context),
    ...reportingErrors(editTools(context), context).map((tool) => ({
      ...tool,
      isConfined: () => coversEdits(context),
    })),
    ...commandTools(context),
    delegateTool(context.runChild),
    ...resultTools(context.events),
    searchTool(context.offeredTools),
  ];
}
