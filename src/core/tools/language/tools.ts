// The tools that ask the editor's language servers: get_problems and find_symbol.
import os from 'node:os';
import * as z from 'zod';
import { builtIn, SHOWS_FILES } from '../built-in.ts';
import type { Tool } from '../tool.ts';
import { withNewErrors } from './new-errors.ts';
import { getProblems, type LanguageContext } from './problems.ts';
import { findSymbol } from './symbols.ts';

type Context = Omit<LanguageContext, 'features'>;

export function languageTools({ workspace, secrets }: Context): Tool[] {
  const { languageFeatures: features } = workspace;
  if (!features) return [];
  const context = { workspace, secrets, features };
  const path = z.string().default('.').describe('A file or a directory.');
  const name = z
    .string()
    .trim()
    .min(1)
    .max(200)
    .regex(/^.*$/)
    .describe('An exact name, or Class.member.');
  return [
    builtIn(
      'get_problems',
      "Get the editor's errors and warnings.",
      z.object({ path }),
      (args, run) => getProblems(args.path, context, run),
    ),
    builtIn(
      'find_symbol',
      'Find where a function, class or variable is defined and used.',
      z.object({ name }),
      (args, run) => findSymbol(args.name, context, run),
    ),
  ].map((tool) => ({
    ...tool,
    suitsSmallWindow: () => false,
    ...SHOWS_FILES,
    bases: () => ({ folders: workspace.folders(), home: os.homedir() }),
  }));
}

/** Has the tools that edit report new errors, where there is an editor to find them. */
export function reportingErrors(tools: Tool[], context: Context): Tool[] {
  const { languageFeatures: features } = context.workspace;
  return features ? tools.map((tool) => withNewErrors(tool, { ...context, features })) : tools;
}
