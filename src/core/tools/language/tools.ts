// The tools that ask the editor's language servers: get_problems and find_symbol.
import os from 'node:os';
import * as z from 'zod';
import { WordedError } from '../../../base/errors/errors.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { builtIn } from '../built-in.ts';
import type { Tool } from '../tool.ts';
import { withNewErrors } from './new-errors.ts';
import { getProblems, type LanguageContext } from './problems.ts';
import { findSymbol } from './symbols.ts';

type Context = Omit<LanguageContext, 'features'>;

export function languageTools({ workspace, secrets, deniesReading }: Context): Tool[] {
  const { languageFeatures: features } = workspace;
  if (!features) return [];
  const context = { workspace, secrets, features, deniesReading };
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
    requires: 'read_file',
    // A model can call a tool that it is not offered, such as one that it had before the rule.
    prepare: () =>
      deniesReading()
        ? Promise.reject(
            new WordedError(
              phrase("The user's rules deny this call. Do not try to work around them."),
            ),
          )
        : Promise.resolve(),
    bases: () => ({ folders: workspace.folders(), home: os.homedir() }),
  }));
}

/** Has the tools that edit report new errors, where there is an editor to find them. */
export function reportingErrors(tools: Tool[], context: Context): Tool[] {
  const { languageFeatures: features } = context.workspace;
  return features ? tools.map((tool) => withNewErrors(tool, { ...context, features })) : tools;
}
