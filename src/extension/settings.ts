import * as vscode from 'vscode';
import { parseSetting, parseSettings } from '../core/settings.ts';
import type { CoreSettings, SettingKey, SettingValue } from '../core/settings.ts';

/** A workspace's value is never read, whatever the setting's scope allows. */
function userValue(key: SettingKey): unknown {
  return vscode.workspace.getConfiguration('rootbound').inspect(key)?.globalValue;
}

export function userSetting<Key extends SettingKey>(key: Key): SettingValue<Key> {
  return parseSetting(userValue, key);
}

export async function saveSetting(key: SettingKey, value: unknown): Promise<void> {
  await vscode.workspace
    .getConfiguration('rootbound')
    .update(key, value, vscode.ConfigurationTarget.Global);
}

/** Keeps the core's settings until they change, since each step asks for them many times. */
export function watchSettings(): { read: () => CoreSettings; dispose(): void } {
  let cached: CoreSettings | undefined;
  const watcher = onSettingsChange(() => (cached = undefined));
  return {
    read: () => (cached ??= parseSettings(userValue)),
    dispose: () => void watcher.dispose(),
  };
}

export function onSettingsChange(listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((event) => {
    if (event.affectsConfiguration('rootbound')) listener();
  });
}

/** The editor applies its own proxy settings only to `http.request`, which the network filter avoids. */
export function withEditorProxy(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const http = vscode.workspace.getConfiguration('http');
  const proxy = http.inspect<string>('proxy')?.globalValue;
  const direct = http.inspect<string[]>('noProxy')?.globalValue?.join();
  if (!proxy) return env;
  const copy = {
    ...env,
    http_proxy: proxy,
    https_proxy: proxy,
    ...(direct && { no_proxy: direct }),
  };
  // On Windows a copy has only `Path`, while the original also answers to `PATH`.
  return Object.setPrototypeOf(copy, env) as NodeJS.ProcessEnv;
}
