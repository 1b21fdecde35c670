import * as z from 'zod';
import { Failure } from '../chat/failure.ts';

const dollars = z.number().nonnegative();
const score = z.number().min(0).max(1).optional();

const override = z.strictObject({
  window: z.coerce.number().int().min(1024).optional(),
  tools: z.boolean().optional(),
  images: z.boolean().optional(),
  price: z
    .strictObject({
      input: dollars,
      output: dollars,
      cacheRead: dollars.optional(),
      cacheWrite: dollars.optional(),
    })
    .optional(),
  speed: score,
  intelligence: score,
});

export type Override = z.infer<typeof override>;

/** What the user says about a model in `rootbound.models`, which beats what its endpoint says. */
export function overrideFor(model: string, setting: unknown): Override {
  const bare = (name: string): string => name.trim().replace(/:latest$/, '');
  const entries = Object.entries(z.record(z.string(), z.unknown()).catch({}).parse(setting));
  const parsed = override.safeParse(
    entries.find(([name]) => bare(name) === bare(model))?.[1] ?? {},
  );
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new Failure(
    `The entry for ${model} in rootbound.models is broken (${faults.join('; ')}).`,
    'settings',
  );
}
