// Builds what the core needs from a front end, out of the current folder and the user's files.
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { isInside } from '../../base/folders.ts';
import type { JsonObject } from '../../base/json.ts';
import { localize, t } from '../../base/l10n/translate.ts';
import { followLinks } from '../../base/real-paths.ts';
import type { Platform } from '../../core/core.ts';
import { parseSetting } from '../../core/settings.ts';
import { readConfigFile } from '../../mcp/config/config-file.ts';
import { describeProblem, type Configuration } from '../../mcp/config/server-config.ts';
import type { Variables } from '../../mcp/config/variables.ts';
import type { EditorServer } from '../../sandbox/machine.ts';
import type { RunCommand, UndoCommand } from '../arguments.ts';
import { UsageError } from '../exit-codes.ts';
import { findRipgrep, PROGRAM_FOLDER, useLanguage, version } from './installation.ts';
import { homeFolder, modelOrigin, readUserSettings, settingsFiles, withFlags } from './settings.ts';
import { readSettingsFile, readText } from './text-files.ts';
import { fileVault } from './vault.ts';
import { folderWorkspace } from './workspace.ts';

/** A session adds the parts that write to the terminal. */
export type LocalPlatform = Omit<Platform, 'frontEnd' | 'log' | 'onChange'>;

/** Writes nothing, and throws a `UsageError` for each mistake that can be seen before a run. */
export function localPlatform({ name, flags }: RunCommand | UndoCommand): LocalPlatform {
  const user = readUserSettings();
  useLanguage(parseSetting((key) => user[`rootbound.${key}`], 'language'));
  const settings = withFlags(user, flags);
  const origin = name === 'run' ? modelOrigin(settings) : undefined;

  const { platform, env } = process;
  const [folder, home, storage] = [followLinks(process.cwd()), os.homedir(), homeFolder()];
  // Nothing can write to a folder that holds the user's home, so that one is safe.
  if (isInside(folder, followLinks(storage)) && !isInside(folder, followLinks(home)))
    throw new UsageError(
      t(
        '{folder} is inside the workspace, where a tool could change your rules. Set ROOTBOUND_HOME to another folder.',
        { folder: storage },
      ),
    );

  const local = flags.untrusted ? {} : workspaceSettings(folder);
  const encoding = [local, user].map((values) => textOf(values['files.encoding'])).find(Boolean);
  const workspace = folderWorkspace(folder, !flags.untrusted, encoding ?? 'utf8');
  const variables = { folder, folders: workspace.folders(), home, env };
  const { config: files = [] } = flags;
  const noEditor = (): Promise<never> =>
    Promise.reject(new Error(t('That needs the editor, and cannot be used on the command line.')));
  const noState = { get: () => undefined };
  return {
    version: version(),
    workspace,
    workspaceUris: () => ({ file: undefined, folders: [pathToFileURL(folder).href] }),
    globalStorage: storage,
    workspaceState: noState,
    globalState: noState,
    vault: fileVault(path.join(storage, 'secrets.v1'), origin),
    system: { platform, home, env, brokerScript: path.join(PROGRAM_FOLDER, 'broker.cjs') },
    vouched: files.map((file) => vouchedServers(file, variables)),
    ownFiles: ownFilesIn(folder, [
      ...files,
      ...settingsFiles(),
      PROGRAM_FOLDER,
      findRipgrep() ?? PROGRAM_FOLDER,
    ]),
    editorModels: noEditor,
    externalAddress: (address) => Promise.resolve(address),
    settings: () => settings,
    workspaceSetting: (key) => textOf(local[key]),
    lookUp: ({ type, name }) => (type === 'config' ? Promise.resolve(user[name]) : noEditor()),
  };
}

/** The file is read once, so what starts is what the user vouched for. */
function vouchedServers(file: string, variables: Variables): Configuration {
  const text = readText(file, { mayBePipe: true });
  if (text === undefined) throw new UsageError(t('--config: {file} does not exist.', { file }));
  const configuration = readConfigFile(file, text, variables, true);
  const problems = configuration.problems.map((problem) => localize(describeProblem(problem)));
  if (problems.length > 0) throw new UsageError(problems.join('\n'));
  return configuration;
}

/** Confined code that changed one of these would have its change run or obeyed by the next `rootbound`. */
function ownFilesIn(folder: string, files: string[]): EditorServer[] {
  const patterns = files
    .flatMap((file) => [path.resolve(file), followLinks(path.resolve(file))])
    .filter((file) => file !== folder && isInside(folder, file))
    .map((file) => path.relative(folder, file).split(path.sep).join('/'))
    .map((file) => file.replace(/[\\*?!+@()[\]{}|^$"]/g, '\\$&'))
    .flatMap((file) => [file, `${file}/**`]);
  return patterns.length > 0 ? [{ name: 'rootbound', watch: { folder, patterns } }] : [];
}

/** These give only an encoding and values for `${config:…}`, so a broken file must not end a run. */
function workspaceSettings(folder: string): JsonObject {
  try {
    return readSettingsFile(path.join(folder, '.vscode', 'settings.json'));
  } catch {
    return {};
  }
}

function textOf(value: unknown): string | undefined {
  return ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : undefined;
}
