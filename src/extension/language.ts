import * as vscode from 'vscode';
import { loadLanguage } from '../core/language.ts';
import { onSettingsChange, userSetting } from './settings.ts';

/** Loads the translations for `rootbound.language`, now and whenever that setting changes. */
export function watchLanguage(
  context: vscode.ExtensionContext,
  onChange: () => void,
): vscode.Disposable {
  const load = (): boolean =>
    loadLanguage(userSetting('language'), vscode.env.language, context.asAbsolutePath('l10n'));
  load();
  return onSettingsChange(() => load() && onChange());
}
