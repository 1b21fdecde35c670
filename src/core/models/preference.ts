// Ranks the user's models by the preferences in a server's sampling request.
import type { ModelPreferences } from '@modelcontextprotocol/client';
import type { Override } from './overrides.ts';
import { costOf, lookUp } from './prices.ts';

const SAMPLE = { input: 1000, output: 1000, cacheRead: 0, cacheWrite: 0 };

/**
 * Sorts the models, best fit first. The earliest matching hint decides, and the priorities break
 * ties.
 */
export function byPreference(
  models: readonly string[],
  preferences: ModelPreferences | undefined,
  overrideOf: (model: string) => Override,
): string[] {
  const {
    hints = [],
    costPriority = 0,
    speedPriority = 0,
    intelligencePriority = 0,
  } = preferences ?? {};
  const rated = models.map((model) => {
    const size = sizeByName(model);
    const { price, speed = 1 - size, intelligence = size } = overrideOf(model);
    const cost = price ? costOf(SAMPLE, price) : lookUp(model)?.cost(SAMPLE);
    // A model scores 0.5 when the sample costs a cent, and also when its price is unknown.
    const cheapness = cost === undefined ? 0.5 : 0.01 / (0.01 + cost);
    const hint = hints.findIndex(
      ({ name }) => name && model.toLowerCase().includes(name.toLowerCase()),
    );
    const score =
      costPriority * cheapness + speedPriority * speed + intelligencePriority * intelligence;
    return { model, hint: hint < 0 ? hints.length : hint, score };
  });
  return rated.sort((a, b) => a.hint - b.hint || b.score - a.score).map(({ model }) => model);
}

/**
 * Guesses a model's size, from 0 to 1. No endpoint tells how fast or capable a model is, but most
 * names do.
 */
function sizeByName(model: string): number {
  const billions = /(?<![\d.])(\d+(?:\.\d+)?)b\b/i.exec(model)?.[1];
  if (billions) return Math.min(0.8, Math.log10(1 + Number(billions)) / 3);
  if (/\b(haiku|mini|nano|flash|lite|small)\b/i.test(model)) return 0.4;
  return /\b(opus|pro|large)\b/i.test(model) ? 0.9 : 0.7;
}
