// The questions about a server: whether it may start, use the model, or send the user to a page.
import { localize, t } from '../../base/l10n/translate.ts';
import { quoteServerName } from '../../base/text/quote.ts';
import { approveUnedited } from '../../core/agent/sampling/request.ts';
import type { SamplingRequest } from '../../core/chat/live.ts';
import type { AnswerTo, QuestionOf } from '../../core/chat/questions/question.ts';
import { consentText } from '../../core/servers/consent-text.ts';
import type { Dialog } from '../terminal/dialog.ts';
import { noteStorage } from './forms.ts';

const DENY = { type: 'deny' } as const;

export function askConsent(
  dialog: Dialog,
  { server, changed }: QuestionOf<'consent'>,
): Promise<AnswerTo<'consent'>> {
  dialog.title(
    t('Start the MCP server {name} from this workspace?', {
      name: quoteServerName(server.config.name),
    }),
  );
  // The lines that are quoted from the entry begin with this mark.
  for (const line of consentText(server, { changed, editorStartsServers: false }).detail.split(
    '\n',
  ))
    if (line.startsWith('│ ')) dialog.quote(line.slice(2));
    else dialog.note(line);
  return dialog.choose<AnswerTo<'consent'>>([t('Start'), { type: 'consent' }], [t('Cancel'), DENY]);
}

export function askUnconfined(
  dialog: Dialog,
  { server, why }: QuestionOf<'unconfined'>,
): Promise<AnswerTo<'unconfined'>> {
  dialog.title(
    t('The server {name} cannot be confined. Start it anyway?', {
      name: quoteServerName(server.name),
    }),
  );
  dialog.note(localize(why));
  dialog.warn(t('Unconfined, it can read and change everything that you can.'));
  return dialog.choose<AnswerTo<'unconfined'>>(
    [t('Start Unconfined'), { type: 'unconfined' }],
    [t('Cancel'), DENY],
  );
}

export function askSampling(
  dialog: Dialog,
  request: SamplingRequest,
): Promise<AnswerTo<'sampling'>> {
  const { server, system, messages, tools, models, maxTokens, whyAskedAgain } = request;
  dialog.title(
    t('The server {name} asks to send a prompt to the model.', { name: quoteServerName(server) }),
  );
  if (system) dialog.quote(`system: ${system}`);
  for (const { role, parts } of messages)
    dialog.quote(
      `${role}: ${parts.map((part) => (part.type === 'text' ? part.text : '[image]')).join('\n')}`,
    );
  if (tools) dialog.quote(`tools: ${tools.replace(/\s+/g, ' ')}`);
  dialog.warn(whyAskedAgain && localize(whyAskedAgain));
  dialog.note(t('Model: {model}', { model: models[0] ?? '' }));
  dialog.note(t('Reply: at most {count} tokens', { count: maxTokens }));
  dialog.note(t('Your conversation is not included.'));
  const approval = approveUnedited(request);
  return dialog.choose<AnswerTo<'sampling'>>(
    [t('Allow'), approval],
    [t('Deny'), DENY],
    [[t('Allow, and review the reply'), { ...approval, skipsReview: false }]],
  );
}

export async function askReply(
  dialog: Dialog,
  { server, text, calls }: QuestionOf<'reply'>,
): Promise<AnswerTo<'reply'>> {
  dialog.title(t('Send this reply to {server}?', { server: quoteServerName(server) }));
  dialog.quote(text + (calls ?? ''));
  const chosen = await dialog.choose<AnswerTo<'reply'> | 'write'>(
    [t('Send Reply'), { type: 'reply', text }],
    [t('Deny'), DENY],
    [[t('Write another reply'), 'write']],
  );
  return chosen === 'write'
    ? { type: 'reply', text: await dialog.read({ initial: text }) }
    : chosen;
}

/** The address is printed and not opened, because the browser may be on another machine. */
export async function askPage(
  dialog: Dialog,
  { type, page }: QuestionOf<'openPage' | 'signIn'>,
): Promise<AnswerTo<'openPage' | 'signIn'>> {
  const { server, message, url, host, warnings } = page;
  const name = quoteServerName(server);
  const isSignIn = type === 'signIn';
  dialog.title(
    isSignIn
      ? t('Sign in to the server {name} at {host}?', { name, host })
      : t('The server {name} asks you to open a page on {host}', { name, host }),
  );
  dialog.note(isSignIn && message && t('It asks for:'));
  if (message) dialog.quote(message);
  for (const warning of warnings) dialog.warn(localize(warning));
  if (isSignIn) noteStorage(dialog);
  else dialog.quote(url);
  if (!(await dialog.choose([isSignIn ? t('Sign In') : t('Open'), true], [t('Decline'), false])))
    return DENY;
  dialog.note(t('Open this address in your browser:'));
  dialog.link(url);
  return { type };
}

export function askPageDone(
  dialog: Dialog,
  { server, host }: QuestionOf<'page'>,
): Promise<AnswerTo<'page'>> {
  dialog.title(
    t('{server} waits for you to finish at {host}', { server: quoteServerName(server), host }),
  );
  dialog.note(t('When you have, the call is made again.'));
  return dialog.choose<AnswerTo<'page'>>([t('Retry'), { type: 'page' }], [t('Cancel'), DENY]);
}
