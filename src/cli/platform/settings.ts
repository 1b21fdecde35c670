// The user's settings: those of their editor, then the command line's own file, then the flags.
import os from 'node:os';
import path from 'node:path';
import { expandHome } from '../../base/folders.ts';
import type { JsonObject } from '../../base/json.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { t } from '../../base/l10n/translate.ts';
import { addressOf, ENDPOINTS, providerOf } from '../../core/models/providers.ts';
import { parseSettings, SETTINGS, type CoreSettings } from '../../core/settings.ts';
import type { Flags } from '../arguments.ts';
import { UsageError } from '../exit-codes.ts';
import { mistakeIn, readSettingsFile, readText } from './text-files.ts';

const RULES = 'rootbound.rules';
/** There is no later turn that a slow server could join, so its own time limits decide. */
const SERVER_WAIT_MS = 3_600_000;

export function homeFolder(): string {
  const home = os.homedir();
  return path.resolve(expandHome(process.env.ROOTBOUND_HOME || '~/.rootbound', home));
}

export function ownSettingsFile(): string {
  return path.join(homeFolder(), 'settings.json');
}

/** Returns the values by their full names. A later file replaces a value, but only adds to the rules. */
export function readUserSettings(): JsonObject {
  const file = ownSettingsFile();
  const own = readSettingsFile(file);
  const misspelt = Object.keys(own).find((key) =>
    /^\s*rootbound/i.test(key)
      ? !Object.hasOwn(SETTINGS, key.replace(/^rootbound\./, ''))
      : Object.hasOwn(SETTINGS, key),
  );
  if (misspelt)
    throw mistakeIn(
      file,
      phrase('"{name}" is no setting; one is written like "rootbound.rules"', { name: misspelt }),
    );
  const layers = [...(process.env.ROOTBOUND_HOME ? [] : editorFiles()).map(readSettingsFile), own];
  const rules = layers.flatMap((layer) => layer[RULES] ?? []);
  return { ...layers.reduce((all, layer) => ({ ...all, ...layer })), [RULES]: rules };
}

/** Returns every file from which a run could take settings, whether or not it exists. */
export function settingsFiles(): string[] {
  return [ownSettingsFile(), ...filesByEditor().flat()];
}

/** Returns the settings files of the first editor in which the user has set Rootbound up. */
function editorFiles(): string[] {
  const isSetUp = (file: string): boolean => readText(file)?.includes('"rootbound.') ?? false;
  return (
    filesByEditor()
      .map((files) => files.filter(isSetUp))
      .find(({ length }) => length > 0) ?? []
  );
}

function filesByEditor(): string[][] {
  const { platform, env } = process;
  const home = os.homedir();
  const desktop =
    platform === 'win32'
      ? (env.APPDATA ?? path.join(home, 'AppData/Roaming'))
      : platform === 'darwin'
        ? path.join(home, 'Library/Application Support')
        : env.XDG_CONFIG_HOME || path.join(home, '.config');
  const editors = [
    ...['Code', 'Code - Insiders', 'VSCodium', 'Cursor'].map((name) => path.join(desktop, name)),
    path.join(env.XDG_DATA_HOME || path.join(home, '.local/share'), 'code-server'),
    path.join(home, '.vscode-server/data'),
  ];
  return editors.map((editor) =>
    ['User', 'Machine'].map((scope) => path.join(editor, scope, 'settings.json')),
  );
}

export function withFlags(user: JsonObject, flags: Flags): CoreSettings {
  const allowed = (flags.allow ?? []).map((tool) => ({ tool, action: 'allow' }));
  const settings = parseSettings((key) => user[`rootbound.${key}`]);
  const model = flags.model?.trim() ?? settings.model;
  const baseUrl = flags['base-url']?.trim();
  return {
    ...settings,
    model,
    baseUrlOf: (provider) =>
      baseUrl && provider === providerOf(model) ? baseUrl : settings.baseUrlOf(provider),
    rules: [settings.rules, allowed].flat(),
    serverWaitMs: SERVER_WAIT_MS,
  };
}

/** Returns the origin of the model's endpoint, and throws if no model can be used. */
export function modelOrigin({ model, baseUrlOf }: CoreSettings): string {
  const provider = providerOf(model);
  const names = Object.keys(ENDPOINTS).join(', ');
  if (!model)
    throw new UsageError(
      t('No model is chosen. Give --model <provider>/<id>, or set rootbound.model in {file}.', {
        file: ownSettingsFile(),
      }),
    );
  if (!provider || provider === 'vscode' || !model.slice(provider.length + 1).trim())
    throw new UsageError(
      t('"{model}" cannot be used here. Give --model <provider>/<id>, with one of {names}.', {
        model,
        names,
      }),
    );
  try {
    return addressOf(baseUrlOf(provider)).origin;
  } catch {
    throw new UsageError(
      t('--base-url and rootbound.{provider}.baseUrl must begin with http:// or https://.', {
        provider,
      }),
    );
  }
}
