import * as vscode from 'vscode';
import type { ModelOption } from '../../webview/protocol.ts';
import type { Models } from '../../core/models/models.ts';
import { DEFAULT_CLAUDE, providerOf } from '../../core/models/providers.ts';
import { findModelOptions } from './first-run.ts';
import { askForKey, askForProvider } from './keys.ts';
import { askWhichToDownload, download } from './download.ts';
import { pickModel } from './picker.ts';
import { saveSetting, userSetting } from '../settings.ts';
import type { EditorContext } from '../context.ts';
import { t } from '../../base/l10n/translate.ts';

/**
 * The ways to choose or set up a model. Each ends by retrying a message that had failed for lack of
 * a model or a key.
 */
export class ModelChoice {
  private offered: ModelOption[] = [];

  constructor(private readonly editor: EditorContext) {}

  async offer(): Promise<ModelOption[]> {
    return (this.offered = await findModelOptions(this.editor.models));
  }

  /** Uses or downloads a model, but only one that the webview was offered. */
  async take(model: string): Promise<void> {
    const option = this.offered.find((option) => option.model === model);
    if (option) await this[option.action](model);
  }

  async choose(): Promise<void> {
    const pick = await pickModel(this.editor.models);
    switch (pick?.type) {
      case undefined:
        return;
      case 'use':
        return this.use(pick.model);
      case 'download':
        return this.download(await askWhichToDownload());
      case 'key':
        return this.enterKey(true);
      case 'connect':
        return this.connect();
      case 'settings':
        return vscode.commands.executeCommand('rootbound.openSettings');
    }
  }

  private async use(model: string): Promise<void> {
    await saveSetting('model', model);
    await this.retry();
  }

  private async download(id: string | undefined): Promise<void> {
    if (id && (await download(this.editor.models, id))) await this.use(`ollama/${id}`);
  }

  /**
   * Asks for the key of the current model's provider, or for Anthropic's if there is no model. With
   * `askWhose`, the user picks the provider.
   */
  async enterKey(askWhose = false): Promise<void> {
    const current = providerOf(userSetting('model'));
    const provider =
      askWhose || current === 'vscode' ? await askForProvider() : (current ?? 'anthropic');
    if (!provider || !(await askForKey(this.editor.context.secrets, provider))) return;
    if (provider === current) await this.retry();
    else if (provider === 'anthropic' && !current) await this.use(DEFAULT_CLAUDE);
    else await this.choose();
  }

  private async connect(): Promise<void> {
    const address = await vscode.window.showInputBox({
      title: t('Address of the OpenAI-compatible endpoint'),
      prompt: t('Such as http://127.0.0.1:8080/v1 for llama.cpp.'),
      value: userSetting('openai.baseUrl'),
      ignoreFocusOut: true,
      validateInput: (value) =>
        /^https?:$/.test(URL.parse(value)?.protocol ?? '')
          ? undefined
          : t('It begins with http:// or https://.'),
    });
    if (!address) return;
    await saveSetting('openai.baseUrl', address.trim());
    const list = (): ReturnType<Models['list']> =>
      this.editor.models.list('openai', AbortSignal.timeout(10_000));
    const wantsKey = (await list()).failure?.remedy === 'key';
    if (wantsKey && !(await askForKey(this.editor.context.secrets, 'openai'))) return;
    const { failure } = await list();
    if (failure) throw failure;
    await this.choose();
  }

  private async retry(): Promise<void> {
    const { agent } = this.editor.openChats;
    const last = agent.chat.events.findLast((event) => event.type === 'end')?.ending;
    if (last?.reason === 'failed' && (last.remedy === 'key' || last.remedy === 'model'))
      await agent.resume();
  }
}
