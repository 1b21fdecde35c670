import * as z from 'zod';
import { BUILT_IN } from '../permissions/fingerprint.ts';
import { textResult, type Result } from '../chat/events.ts';
import type { RunContext, Tool } from './tool.ts';
import { isWords, type Words } from '../../base/l10n/phrase.ts';

/** The fields of a tool that shows what files hold, and so gives way to the rules for `read_file`. */
export const SHOWS_FILES: Partial<Tool> = { requires: 'read_file', showsFiles: () => true };

/**
 * Defines a built-in tool, as one that reads. Its JSON schema and its argument types both come from
 * `parameters`.
 */
export function builtIn<Parameters extends z.ZodObject>(
  name: string,
  description: string,
  parameters: Parameters,
  run: (args: z.output<Parameters>, context: RunContext) => Words | Promise<Words | Result>,
): Tool {
  const { $schema, ...schema } = z.toJSONSchema(parameters, {
    io: 'input',
    // zod bounds every integer by 2^53, which tells a model nothing.
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return {
    ...BUILT_IN,
    name,
    description,
    // A misnamed argument is reported to the model, rather than ignored.
    schema: { ...schema, additionalProperties: false },
    builtIn: true,
    effect: 'read',
    async run(args, context) {
      const given = await run(parameters.parse(args), context);
      return isWords(given) ? textResult('ok', given) : given;
    },
  };
}
