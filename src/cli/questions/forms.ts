// The questions whose answer is typed: a server's form, an entry's input, and credentials.
import { localize, t } from '../../base/l10n/translate.ts';
import { quoteServerName } from '../../base/text/quote.ts';
import type { AnswerTo, QuestionOf } from '../../core/chat/questions/question.ts';
import { describeInput } from '../../mcp/config/describe-input.ts';
import {
  displayOf,
  typedAs,
  type Answer,
  type Field,
  type Form,
} from '../../mcp/elicitation/form.ts';
import type { CredentialsNeed } from '../../mcp/host.ts';
import { homeFolder } from '../platform/settings.ts';
import type { Dialog, Option } from '../terminal/dialog.ts';
import { readField } from './fields.ts';

/** Asks for each field in turn, and ends on a review of the answers. */
export async function askForm(
  dialog: Dialog,
  { server, message, fields }: Form,
): Promise<AnswerTo<'form'>> {
  dialog.title(t('The server {name} asks:', { name: quoteServerName(server) }));
  dialog.quote(message);
  if (fields.length > 0) dialog.note(t('Ctrl-D cancels the form.'), 'dim');
  const answers = new Map<Field, Answer | undefined>();
  for (const field of fields) answers.set(field, await askField(dialog, field, field.initial));
  for (;;) {
    dialog.title(
      fields.length > 0 ? t('Submit, or choose an answer to change it') : t('Submit to agree'),
    );
    const rows = [...answers].map(([field, answer]): Option<Field> => [
      `${field.title}: ${answer === undefined ? t('(skipped)') : displayOf(field, answer)}`,
      field,
    ]);
    const chosen = await dialog.choose<Field | boolean>(
      [t('Submit'), true],
      [t('Decline'), false],
      rows,
    );
    if (chosen === false) return { type: 'deny' };
    if (chosen === true) break;
    answers.set(chosen, await askField(dialog, chosen, answers.get(chosen)));
  }
  const entries = [...answers].flatMap(([{ key }, answer]) =>
    answer === undefined ? [] : [[key, answer] as const],
  );
  return { type: 'form', content: Object.fromEntries(entries) };
}

async function askField(
  dialog: Dialog,
  field: Field,
  current: Answer | undefined,
): Promise<Answer | undefined> {
  const { title, description, required, secret } = field;
  dialog.note(required ? title : t('{title} (optional)', { title }), 'bold');
  if (description) dialog.quote(description, 'dim');
  dialog.warn(
    secret &&
      t(
        'A server should not ask for a password or key in a form. Decline, unless you trust it with this.',
      ),
  );
  const choices = 'choices' in field ? field.choices : [];
  for (const [at, choice] of choices.entries()) dialog.note(`[${at + 1}] ${choice.title}`);
  dialog.note(field.type === 'choices' && t('Separate several numbers with commas.'), 'dim');
  const initial = [current ?? []]
    .flat()
    .map((value) => choices.findIndex((choice) => choice.value === value) + 1 || typedAs(value))
    .join(', ');
  for (;;) {
    const typed = await dialog.read({ initial: secret ? '' : initial, isSecret: secret });
    const read = readField(field, typed, true);
    if (read.fault === undefined) return read.answer;
    dialog.warn(localize(read.fault));
  }
}

export async function askInput(
  dialog: Dialog,
  { server, input }: QuestionOf<'input'>,
): Promise<AnswerTo<'input'>> {
  const { id, description, secret, initial, options } = input;
  dialog.title(t('An input of {name}', { name: quoteServerName(server.name) }));
  dialog.quote(description ?? describeInput(server.launch, id));
  noteStorage(dialog);
  if (!options)
    return { type: 'input', value: (await dialog.read({ initial, isSecret: secret })).trim() };
  // As in the editor, the value is shown too, so that a label cannot disguise it.
  const choices = options
    .map((option) => (typeof option === 'string' ? { label: '', value: option } : option))
    .map(({ label, value }) => ({ value, title: label ? `${label}: ${value}` : value }));
  const field = {
    key: id,
    title: id,
    description: undefined,
    required: true,
    secret: false,
    initial,
  };
  const chosen = await askField(dialog, { ...field, type: 'choice', choices }, initial);
  return { type: 'input', value: typedAs(chosen ?? '') };
}

export async function askCredentials(
  dialog: Dialog,
  { server, host, redirects }: CredentialsNeed,
): Promise<AnswerTo<'credentials'>> {
  dialog.title(t('Sign in to {name}', { name: quoteServerName(server) }));
  dialog.note(t('{host} does not let Rootbound register itself', { host }));
  noteStorage(dialog);
  const apps = redirects.map((redirect): Option<string> => [
    `${t("Enter an OAuth app's client ID")} (${redirect})`,
    redirect,
  ]);
  const way = await dialog.choose<string | boolean>(
    [t('Enter a token'), true],
    [t('Cancel'), false],
    apps,
  );
  if (way === false) return { type: 'deny' };
  const read = async (label: string, isSecret: boolean, isRequired: boolean): Promise<string> => {
    dialog.note(label, 'bold');
    for (;;) {
      const value = (await dialog.read({ isSecret })).normalize('NFKC').trim();
      if (value || !isRequired) return value;
      dialog.warn(t('Enter a value.'));
    }
  };
  if (way === true) {
    const token = await read(t('The token, which is sent only to {host}', { host }), true, true);
    return {
      type: 'credentials',
      credentials: { type: 'token', token: token.replace(/^Bearer\s+/i, '') },
    };
  }
  const id = await read(t('The client ID'), false, true);
  const secret = (await read(t('The client secret, if the app has one'), true, false)) || undefined;
  return { type: 'credentials', credentials: { type: 'client', id, secret, redirect: way } };
}

export function noteStorage(dialog: Dialog): void {
  dialog.note(
    t('It is kept unencrypted in {folder}, where only you can read it.', { folder: homeFolder() }),
    'dim',
  );
}
