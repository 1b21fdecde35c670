// Asks the user before an app uses the network, opens a link or sends a message.
import * as vscode from 'vscode';
import { NO_HOSTS, type Hosts } from '../../mcp/apps.ts';
import { pageOf } from '../../mcp/elicitation/url.ts';
import type { Agent } from '../../core/agent/agent.ts';
import { showError, type EditorContext } from '../context.ts';
import { clip, forDialog, quoteServerName, quoted } from '../dialogs/escape.ts';
import { t } from '../../base/l10n/translate.ts';

const MAX_REFUSALS = 3;

/** Resolves to the hosts that the app may reach, or to undefined if the user cancels opening it. */
export async function askForHosts(server: string, hosts: Hosts): Promise<Hosts | undefined> {
  const all = [...new Set(Object.values(hosts).flat())];
  if (all.length === 0) return hosts;
  const choice = await vscode.window.showWarningMessage(
    t('The app of {name} asks to use the network.', { name: quoteServerName(server) }),
    {
      modal: true,
      detail: `${all.length > 1 ? t('It can send whatever it is given to these {count} hosts:', { count: all.length }) : t('It can send whatever it is given to this host:')}\n\n${quoted(all.join(all.length > 10 ? ', ' : '\n'))}`,
    },
    t('Allow'),
    t('Open Without Network'),
  );
  if (!choice) return undefined;
  return choice === t('Allow') ? hosts : NO_HOSTS;
}

/** Asks one question at a time, and stops asking once the user has refused several in a row. */
export class AppConsent {
  private asking = false;
  private refusals = 0;

  constructor(
    private readonly editor: EditorContext,
    private readonly agent: Agent,
    private readonly server: string,
  ) {}

  openLink(address: string, signal: AbortSignal): Promise<boolean> {
    const page = pageOf(this.server, t('A link in its app.'), address);
    return this.ask(
      async () =>
        page !== undefined &&
        (await this.editor.questions.ask({ type: 'openPage', page }, signal)).type === 'openPage',
    );
  }

  sendMessage(text: string): Promise<boolean> {
    const { editor, agent, server } = this;
    const fits = forDialog(text) === text;
    const detail = fits
      ? `${quoted(text)}\n\n${t('The model takes it for your own words.')}`
      : `${quoted(clip(text.replace(/\s+/g, ' '), 300))}\n\n${t('It is long, so it is attached to your next message, where you can read all of it.')}`;
    return this.ask(async () => {
      const choice = await vscode.window.showInformationMessage(
        t('The app of {name} asks to send a message in the chat.', {
          name: quoteServerName(server),
        }),
        { modal: true, detail },
        fits ? t('Send') : t('Attach'),
      );
      if (!choice) return false;
      editor.openChats.open(agent.chat.log.file);
      if (fits) agent.send(text).catch((error: unknown) => showError(editor, error));
      else
        editor.draft.attach({
          kind: 'prompt',
          label: `${server} app 1`,
          parts: [{ type: 'text', text }],
        });
      await vscode.commands.executeCommand('rootbound.chat.focus');
      return true;
    });
  }

  private async ask(question: () => Promise<boolean>): Promise<boolean> {
    if (this.asking || this.refusals >= MAX_REFUSALS) return false;
    this.asking = true;
    const agreed = await question().finally(() => (this.asking = false));
    this.refusals = agreed ? 0 : this.refusals + 1;
    return agreed;
  }
}
