import type { Vault } from '../../src/mcp/host.ts';

export function vaultOn(values: Map<string, string>): Vault {
  return {
    get: (key) => Promise.resolve(values.get(key)),
    store: (key, value) => Promise.resolve(void values.set(key, value)),
    delete: (key) => Promise.resolve(void values.delete(key)),
  };
}
