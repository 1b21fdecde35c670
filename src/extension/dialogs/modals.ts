// The modal dialogs in which the user answers a server's request.
import * as vscode from 'vscode';
import type { Page } from '../../mcp/elicitation/url.ts';
import { approveUnedited } from '../../core/agent/sampling/request.ts';
import type { SamplingRequest } from '../../core/chat/live.ts';
import type { AnswerTo } from '../../core/chat/questions/question.ts';
import { openInBrowser } from './browser.ts';
import { clip, forDialog, quoteServerName, quoted } from './escape.ts';
import { localize, t } from '../../base/l10n/translate.ts';

export async function signInDialog(
  { server, message: scopes, url, host, warnings }: Page,
  signal: AbortSignal,
): Promise<AnswerTo<'signIn'>> {
  const detail = [
    ...warnings.map((warning) => t('Warning: {why}', { why: localize(warning) })),
    ...(scopes ? [`${t('It asks for:')}\n${quoted(clip(scopes, 500))}`] : []),
    t('The page opens in your browser. Rootbound sees nothing that you enter there.'),
  ];
  const choice = await vscode.window.showInformationMessage(
    t('Sign in to the server {name} at {host}?', { name: quoteServerName(server), host }),
    { modal: true, detail: detail.join('\n\n') },
    t('Sign In'),
  );
  return { type: choice && (await openInBrowser(url, signal)) ? 'signIn' : 'deny' };
}

export async function pageDialog(
  { server, message, url, host, warnings }: Page,
  signal: AbortSignal,
): Promise<AnswerTo<'openPage'>> {
  const detail = [
    ...warnings.map((warning) => t('Warning: {why}', { why: localize(warning) })),
    quoted(clip(message.replace(/\s+/g, ' '), 500)),
    t('It opens in your browser. Rootbound and the model see nothing that you enter there.'),
    url,
  ];
  const choice = await vscode.window[
    warnings.length > 0 ? 'showWarningMessage' : 'showInformationMessage'
  ](
    t('The server {name} asks you to open a page on {host}', {
      name: quoteServerName(server),
      host,
    }),
    { modal: true, detail: detail.join('\n\n') },
    { title: t('Open'), opens: true },
    { title: t('Decline'), opens: false },
  );
  if (choice?.opens && (await openInBrowser(url, signal))) return { type: 'openPage' };
  return { type: 'deny', cancelled: choice?.opens !== false };
}

export async function samplingDialog(
  request: SamplingRequest,
  signal: AbortSignal,
): Promise<AnswerTo<'sampling'> | 'card'> {
  const prompt = [
    ...(request.system ? [`system: ${request.system}`] : []),
    ...request.messages.map(
      ({ role, parts }) =>
        `${role}: ${parts.map((part) => (part.type === 'text' ? part.text : '[image]')).join('\n')}`,
    ),
    ...(request.tools ? [`tools: ${request.tools.replace(/\s+/g, ' ')}`] : []),
  ].join('\n');
  const shown = forDialog(prompt);
  const hidden = prompt.length - shown.length;
  const detail = [
    ...(request.whyAskedAgain ? [localize(request.whyAskedAgain)] : []),
    [
      t('Model: {model}', { model: request.models[0] ?? '' }),
      t('Reply: at most {count} tokens', { count: request.maxTokens }),
      t('Your conversation is not included.'),
    ].join('\n'),
    quoted(shown),
    ...(hidden > 0
      ? [t('{count} more characters. Review in Chat shows all of it.', { count: hidden })]
      : []),
  ].join('\n\n');

  const choice = await vscode.window.showInformationMessage(
    t('The server {name} asks to send a prompt to the model.', {
      name: quoteServerName(request.server),
    }),
    { modal: true, detail },
    { title: t('Allow'), answer: 'allow' as const },
    { title: t('Review in Chat'), answer: 'review' as const },
    { title: t('Deny'), answer: 'deny' as const, isCloseAffordance: true },
  );
  signal.throwIfAborted();
  if (choice?.answer === 'allow') return approveUnedited(request);
  if (choice?.answer !== 'review') return { type: 'deny' };
  await vscode.commands.executeCommand('rootbound.chat.focus');
  return 'card';
}
