import * as vscode from 'vscode';
import * as z from 'zod/mini';
import type { Settings } from '../core/agent/environment.ts';
import { DEFAULT_UNDO_LIMITS, type UndoLimits } from '../core/changes/limits.ts';

/**
 * Reads the user's own value of a setting. A workspace's value is never read, whatever the
 * setting's scope allows.
 */
export function userSetting(key: string): unknown {
  const values = vscode.workspace.getConfiguration('rootbound').inspect(key);
  return values?.globalValue ?? values?.defaultValue;
}

export function textSetting(key: string): string {
  return z.catch(z.string().check(z.trim()), '').parse(userSetting(key));
}

export function listSetting(key: string): string[] {
  return z.catch(z.array(z.string().check(z.trim())), []).parse([userSetting(key)].flat());
}

export async function saveSetting(key: string, value: unknown): Promise<void> {
  await vscode.workspace
    .getConfiguration('rootbound')
    .update(key, value, vscode.ConfigurationTarget.Global);
}

/** Keeps the agent's settings until they change, since each step asks for them many times. */
export function watchAgentSettings(): { read: () => Settings; dispose(): void } {
  let cached: Settings | undefined;
  const watcher = onSettingsChange(() => (cached = undefined));
  return { read: () => (cached ??= readAgentSettings()), dispose: () => void watcher.dispose() };
}

function readAgentSettings(): Settings {
  const positive = (key: string, otherwise: number): number =>
    z.catch(z.coerce.number().check(z.positive()), otherwise).parse(userSetting(key));
  const limit = (key: string, otherwise: number): number => positive(`limits.${key}`, otherwise);
  const undoLimit = (key: Exclude<keyof UndoLimits, 'enabled'>): number =>
    positive(`undo.${key}`, DEFAULT_UNDO_LIMITS[key]);
  return {
    model: textSetting('model'),
    samplingModels: listSetting('sampling.models'),
    readOnly: Boolean(userSetting('readOnly')),
    readOnlyTools: listSetting('readOnlyTools'),
    maxSteps: limit('maxSteps', 25),
    maxTokens: limit('maxTokens', 2_000_000),
    maxCost: limit('maxCost', 5),
    instructions: textSetting('instructions'),
    sendsDate: userSetting('context.date') !== false,
    rules: userSetting('rules'),
    commandAccess: userSetting('commands.access'),
    sandbox: {
      tmpMegabytes: positive('sandbox.tmpMegabytes', 0),
      memoryMegabytes: positive('sandbox.memoryMegabytes', 0),
      processes: positive('sandbox.processes', 0),
    },
    undo: {
      enabled: userSetting('undo.enabled') !== false,
      maxFileMegabytes: undoLimit('maxFileMegabytes'),
      maxStoreMegabytes: undoLimit('maxStoreMegabytes'),
      maxSeconds: undoLimit('maxSeconds'),
      keepDays: undoLimit('keepDays'),
    },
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
  return proxy
    ? { ...env, http_proxy: proxy, https_proxy: proxy, ...(direct && { no_proxy: direct }) }
    : env;
}
