// Moves an entry out of `.vscode/mcp.json`, where its `dev` key makes VS Code start a copy of its own.
import { parse } from 'jsonc-parser';
import * as vscode from 'vscode';
import { isJsonObject, type JsonObject } from '../../../base/json.ts';
import { t } from '../../../base/l10n/translate.ts';
import { WRAPPERS } from '../../../mcp/config/config-file.ts';
import { inputList } from '../../../mcp/config/parse-pasted.ts';
import { CONFIG_FILES } from '../../../mcp/config/server-config.ts';
import type { EditorContext } from '../../context.ts';
import { escapeQuickInput, quoteServerName } from '../../dialogs/escape.ts';
import { configFiles, textIn, type ConfigFile } from '../config-files.ts';
import { addEntries, removeEntry } from './entry-files.ts';

const [OWN_FILE, SHARED_FILE] = CONFIG_FILES;

/** Without a name, the user picks one of the entries that VS Code starts. */
export async function moveEntry({ servers }: EditorContext, given: unknown): Promise<void> {
  await servers.refresh();
  const wanted = isJsonObject(given) ? given.server : given;
  const items = servers.editorServers.map(({ name }) => ({ label: escapeQuickInput(name), name }));
  if (items.length === 0) throw new Error(t('VS Code starts none of your servers by itself.'));
  const { name } =
    items.find((item) => item.name === wanted) ??
    (await vscode.window.showQuickPick(items, { title: t('Which server?') })) ??
    {};
  if (name === undefined) return;

  const files = configFiles();
  for (const from of files.filter(({ label }) => label.endsWith(OWN_FILE))) {
    const to = files.find(
      ({ folder, label }) => folder === from.folder && label.endsWith(SHARED_FILE),
    );
    const source = await read(from);
    const entry = entryIn(source, name);
    if (!to || !entry?.dev) continue;
    const target = await read(to);
    if (entryIn(target, name))
      throw new Error(
        t('{file} has a server called {name} already. Remove one of the two.', {
          file: to.label,
          name: quoteServerName(name),
        }),
      );
    const text = JSON.stringify(entry);
    const inputs = inputList
      .parse(source.inputs)
      .filter(({ id }) => text.includes(`\${input:${id}}`));
    const moved = withDenialsOf(source.sandbox, entry);
    // The entry is added first, so that a failure leaves it in two files and not in none.
    await addEntries({ entries: { [name]: moved }, guessed: false, inputs }, to);
    await removeEntry(name, from);
  }
  await servers.refresh();
}

async function read({ uri }: ConfigFile): Promise<JsonObject> {
  return objectOr(parse((await textIn(uri)) ?? '', [], { allowTrailingComma: true }));
}

function entryIn(file: JsonObject, name: string): JsonObject | undefined {
  return [...WRAPPERS.map((key) => file[key]), file]
    .flatMap((table) => Object.entries(objectOr(table)))
    .flatMap(([key, entry]) => (key.trim() === name && isJsonObject(entry) ? [entry] : []))[0];
}

/** The denials of a file's own `sandbox` key hold for each of its entries, and must move with one. */
function withDenialsOf(shared: unknown, entry: JsonObject): JsonObject {
  const denials = [
    ['filesystem', 'denyRead'],
    ['filesystem', 'denyWrite'],
    ['network', 'deniedDomains'],
  ] as const;
  return denials.reduce((result, [part, key]) => {
    const listIn = (sandbox: unknown): unknown[] =>
      [objectOr(objectOr(sandbox)[part])[key] ?? []].flat();
    if (listIn(shared).length === 0) return result;
    const sandbox = objectOr(result.sandbox);
    const joined = { ...objectOr(sandbox[part]), [key]: [...listIn(sandbox), ...listIn(shared)] };
    return { ...result, sandbox: { ...sandbox, [part]: joined } };
  }, entry);
}

function objectOr(value: unknown): JsonObject {
  return isJsonObject(value) ? value : {};
}
