import { inputSlot } from '../../../../mcp/config/find-inputs.ts';
import type { Pasted } from '../../../../mcp/config/parse-pasted.ts';
import type { Vault } from '../../../../mcp/host.ts';
import { withoutSecrets } from '../../../guard/secrets/entry-secrets.ts';

/** Matches the placeholders that a README puts where the reader's own key goes. */
const PLACEHOLDER = /^<.*>$|your[-_ ]|xxx|[-_ ]here$/i;

/** Moves the entries' secrets to secret storage, and leaves an input in the place of each. */
export async function withSecretsStored(
  pasted: Pasted,
  vault: Vault,
  folder?: string,
): Promise<Pasted> {
  const { entries, inputs } = structuredClone(pasted);
  for (const [name, written] of Object.entries(entries)) {
    const { entry, secrets } = withoutSecrets(name, written as object);
    entries[name] = entry;
    for (const [id, secret] of secrets) {
      const input = { id, type: 'promptString', password: true };
      inputs.push(input);
      await (PLACEHOLDER.test(secret)
        ? vault.delete(inputSlot(id, folder))
        : vault.store(inputSlot(id, folder), secret));
    }
  }
  return { ...pasted, entries, inputs };
}
