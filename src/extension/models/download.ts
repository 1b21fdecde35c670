import * as vscode from 'vscode';
import type { Models } from '../../core/models/models.ts';
import { escapeQuickInput } from '../dialogs/escape.ts';
import { t } from '../../base/l10n/translate.ts';

/** Open models that call tools well, with the sizes that Ollama's library gives. */
export function suggestedModels(): { id: string; detail: string }[] {
  return [
    { id: 'qwen3:4b-instruct', detail: t('2.5 GB, for any laptop') },
    { id: 'gpt-oss:20b', detail: t('14 GB, for 16 GB of RAM') },
  ];
}

export async function askWhichToDownload(): Promise<string | undefined> {
  const title = t('Download a model for Ollama');
  const chosen = await vscode.window.showQuickPick(
    [
      ...suggestedModels().map(({ id, detail }) => ({ label: id, description: detail, id })),
      { label: t('Another model…'), id: undefined },
    ],
    { title },
  );
  if (!chosen || chosen.id) return chosen?.id;
  const typed = await vscode.window.showInputBox({
    title,
    prompt: t('Its name, as for "ollama pull".'),
    ignoreFocusOut: true,
  });
  return typed?.trim().replace(/^ollama (pull|run) +/, '') || undefined;
}

/**
 * Resolves to false when the user cancels. Ollama keeps a partial download, and resumes it the next
 * time.
 */
export async function download(models: Models, id: string): Promise<boolean> {
  const options = {
    location: vscode.ProgressLocation.Notification,
    title: escapeQuickInput(t('Downloading {id}', { id })),
    cancellable: true,
  };
  return vscode.window.withProgress(options, async (bar, token) => {
    const cancelled = new AbortController();
    token.onCancellationRequested(() => cancelled.abort());
    const gigabytes = (bytes: number): string => (bytes / 1e9).toFixed(1);
    let shown = 0;
    const onProgress = (done: number, total: number): void => {
      const increment = Math.max(0, (100 * done) / total - shown);
      shown += increment;
      bar.report({
        increment,
        message: t('{done} of {total} GB', { done: gigabytes(done), total: gigabytes(total) }),
      });
    };
    await models.pull(id, onProgress, cancelled.signal).catch((error: unknown) => {
      if (!cancelled.signal.aborted) throw error;
    });
    return !cancelled.signal.aborted;
  });
}
