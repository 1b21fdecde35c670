// Gives the entries that are added inputs of their own, and moves their secrets into those.
import { isJsonObject, type JsonObject } from '../../base/json.ts';
import { describeInput } from '../../mcp/config/describe-input.ts';
import { inputSlot } from '../../mcp/config/find-inputs.ts';
import { inputIdsIn, inputList, type Pasted } from '../../mcp/config/parse-pasted.ts';
import { isPlaceholder, withPlaceholdersAsked } from '../../mcp/config/adding/placeholders.ts';
import type { Vault } from '../../mcp/host.ts';
import { withoutSecrets } from '../secrets/entry-secrets.ts';

/** The entries of one folder share their inputs, and so do the user's own. */
export interface InputScope {
  /** Absent for the user's settings. */
  folder?: string;
  /** The text of each configuration in the scope. */
  texts: string[];
}

type Declaration = JsonObject & { id: string };

/**
 * Moves the entries' secrets to secret storage, and leaves an input in the place of each. A new input
 * never takes an id that is in use, which would overwrite another server's secret or be given it.
 */
export async function withSecretsStored(
  pasted: Pasted,
  vault: Vault,
  { folder, texts }: InputScope,
): Promise<Pasted> {
  const taken = new Set(texts.flatMap(inputIdsIn));
  async function claim(wanted: string): Promise<string> {
    let id = wanted;
    for (let count = 2; taken.has(id) || (await vault.get(inputSlot(id, folder))) !== undefined;)
      id = `${wanted.replace(/-\d+$/, '')}-${count++}`;
    taken.add(id);
    return id;
  }

  const shared = new Map<string, string>();
  const entries = new Map<string, object>();
  const inputs = new Map<string, Declaration>();
  for (const [name, written] of Object.entries(pasted.entries)) {
    const { inputs: own, ...given } = isJsonObject(written) ? written : {};
    const { entry: safe, secrets } = withoutSecrets(name, given);
    const { entry, inputs: placeholders } = withPlaceholdersAsked(safe);
    const declared: Declaration[] = [...pasted.inputs, ...inputList.parse(own), ...placeholders];

    const ids = new Map<string, string>();
    const used: Declaration[] = [];
    for (const old of inputIdsIn(JSON.stringify(entry))) {
      const declaration = declared.findLast(({ id }) => id === old);
      const isShared = pasted.inputs.some((input) => input === declaration);
      const secret = secrets.get(old);
      // An input that the text does not declare means one that the user has already.
      const isNew = declaration !== undefined || secret !== undefined;
      const id = (isShared ? shared.get(old) : undefined) ?? (isNew ? await claim(old) : old);
      ids.set(old, id);
      if (isShared) shared.set(old, id);
      if (secret && !isPlaceholder(secret)) await vault.store(inputSlot(id, folder), secret);
      // In the settings, an input that is not declared is a password, and needs no more words.
      if (declaration ?? folder !== undefined)
        used.push(
          completed({ ...(declaration ?? { password: true }), id }, describeInput(entry, old)),
        );
    }

    const renamed = withIds(entry, ids);
    const declaresOwn = folder === undefined && used.length > 0;
    entries.set(name, declaresOwn ? { ...renamed, inputs: used } : renamed);
    if (!declaresOwn) for (const input of used) inputs.set(input.id, input);
  }
  return { ...pasted, entries: Object.fromEntries(entries), inputs: [...inputs.values()] };
}

/** VS Code refuses an input that has no type, and a question that has no description. */
function completed({ id, ...rest }: Declaration, description: string): Declaration {
  return rest.type === 'command'
    ? { id, ...rest }
    : { id, type: 'promptString', description, ...rest };
}

function withIds(entry: object, ids: Map<string, string>): object {
  const text = JSON.stringify(entry).replace(
    /(?<=\$\{input:)[^{}"]+(?=\})/g,
    (id) => ids.get(id) ?? id,
  );
  return JSON.parse(text) as object;
}
