import type { Usage } from '../chat/events.ts';

/** US dollars per million tokens. Cached tokens cost the same as others unless it says so. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** List prices on 25 December 2026. No provider's API gives them. */
const PRICES = new Map<string, Price>([
  ['anthropic/claude-opus-5-6', { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 }],
  ['anthropic/claude-opus-5-5', { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 }],
  ['anthropic/claude-opus-5', { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 6.25 }],
  ['anthropic/claude-sonnet-5-6', { input: 2, output: 10, cacheRead: 0.1, cacheWrite: 2.5 }],
  ['anthropic/claude-sonnet-5-5', { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 }],
  ['anthropic/claude-sonnet-5', { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 }],
  ['anthropic/claude-haiku-4-5', { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 }],
]);

export function listPrice(model: string): Price | undefined {
  const local = /^(ollama|lmstudio)\//.test(model) && !/[:-]cloud$/.test(model);
  return local ? { input: 0, output: 0 } : PRICES.get(model.replace(/-\d{8}$/, ''));
}

export function costOf(usage: Usage, price: Price): number {
  const { input, output, cacheRead = input, cacheWrite = input } = price;
  const fresh = usage.input - usage.cacheRead - usage.cacheWrite;
  return (
    (fresh * input +
      usage.cacheRead * cacheRead +
      usage.cacheWrite * cacheWrite +
      usage.output * output) /
    1e6
  );
}
