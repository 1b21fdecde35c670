// Keys and inputs come from the environment. What the user types or signs in to is kept in files.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { digestOf } from '../../base/digest.ts';
import { retryWhileHeld } from '../../base/windows/held-files.ts';
import { ENDPOINTS, keySlot } from '../../core/models/providers.ts';
import { inputIdOf } from '../../mcp/config/find-inputs.ts';
import type { Vault } from '../../mcp/host.ts';

export function variableOfInput(id: string): string {
  return `ROOTBOUND_INPUT_${id.toUpperCase().replace(/[^\p{L}\p{N}]/gu, '_')}`;
}

/** `origin` is that of the chosen model's endpoint, the only one that gets ROOTBOUND_API_KEY. */
export function fileVault(folder: string, origin: string | undefined): Vault {
  const { env } = process;
  // A name that ends in .key is a secret file to the tools and the sandbox, wherever the folder is.
  const fileOf = (slot: string): string => path.join(folder, `${digestOf(slot)}.key`);

  function fromEnvironment(slot: string): string | undefined {
    const id = inputIdOf(slot);
    if (id !== undefined) return env[variableOfInput(id)];
    const keys = [
      origin && slot === keySlot(origin) && env.ROOTBOUND_API_KEY?.trim(),
      slot === keySlot(ENDPOINTS.openai.hosted) && env.OPENAI_API_KEY?.trim(),
    ];
    return keys.find((key): key is string => Boolean(key));
  }

  return {
    get: async (slot) =>
      fromEnvironment(slot) ??
      fs.readFile(fileOf(slot), 'utf8').catch((error: unknown) => {
        if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
        return undefined;
      }),
    async store(slot, value) {
      const part = fileOf(randomUUID());
      await fs.mkdir(folder, { recursive: true, mode: 0o700 });
      await fs.writeFile(part, value, { mode: 0o600 });
      await retryWhileHeld(() => fs.rename(part, fileOf(slot)));
    },
    delete: (slot) => fs.rm(fileOf(slot), { force: true }),
  };
}
