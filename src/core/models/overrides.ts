import * as z from 'zod/mini';
import { describeIssues } from '../../base/errors/zod-issues.ts';
import { Failure } from '../chat/failure.ts';
import { phrase } from '../../base/l10n/phrase.ts';

const dollars = z.number().check(z.nonnegative());
const score = z.optional(z.number().check(z.gte(0), z.lte(1)));

const override = z.strictObject({
  window: z.optional(z.coerce.number().check(z.multipleOf(1), z.gte(1024))),
  tools: z.optional(z.boolean()),
  images: z.optional(z.boolean()),
  price: z.optional(
    z.strictObject({
      input: dollars,
      output: dollars,
      cacheRead: z.optional(dollars),
      cacheWrite: z.optional(dollars),
    }),
  ),
  speed: score,
  intelligence: score,
});

export type Override = z.infer<typeof override>;

/**
 * Returns the user's entry for a model in `rootbound.models`, which overrides what the endpoint
 * says.
 */
export function overrideFor(model: string, setting: unknown): Override {
  const bare = (name: string): string => name.trim().replace(/:latest$/, '');
  const entries = Object.entries(z.catch(z.record(z.string(), z.unknown()), {}).parse(setting));
  const parsed = override.safeParse(
    entries.find(([name]) => bare(name) === bare(model))?.[1] ?? {},
  );
  if (parsed.success) return parsed.data;

  throw new Failure(
    phrase('The entry for {model} in rootbound.models is broken ({cause}).', {
      model,
      cause: describeIssues(parsed.error),
    }),
    'settings',
  );
}
