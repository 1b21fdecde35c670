// The questions that a call raises: its approval, a host, more access, and a change beyond undo.
import { escapeInvisible } from '../../base/escape-invisible.ts';
import { isJsonObject, parseJson, type JsonObject } from '../../base/json.ts';
import { localize, t } from '../../base/l10n/translate.ts';
import { splitMultilineArguments } from '../../base/text/format.ts';
import { clip, quoteServerName } from '../../base/text/quote.ts';
import type { Chat } from '../../core/chat/chat.ts';
import type {
  AccessQuestion,
  CallQuestion,
  HostQuestion,
  LossQuestion,
} from '../../core/chat/live.ts';
import type { AnswerTo } from '../../core/chat/questions/question.ts';
import type { Danger } from '../../core/chat/reasons.ts';
import { BUILT_IN_SERVER } from '../../mcp/config/server-config.ts';
import type { Dialog, Option } from '../terminal/dialog.ts';
import { askedCall } from './asked-call.ts';
import { describeDanger } from './dangers.ts';

const DENY = { type: 'deny' } as const;

export async function askCall(
  dialog: Dialog,
  question: CallQuestion,
  chat: Chat,
): Promise<AnswerTo<'call'>> {
  const { diff, access, problem, edit } = question;
  const { name, offer, args, decision } = askedCall(chat, question.call);
  const isBuiltIn = offer?.server === BUILT_IN_SERVER;
  const why = decision?.why;
  dialog.title(t('Run {tool}?', { tool: name }));
  if (offer?.description && !isBuiltIn) dialog.quote(clip(offer.description, 300), 'dim');
  // A server's tool may have further arguments that change what it does, so they are not hidden.
  if (!diff || !isBuiltIn || diff.omitted > 0) showArguments(dialog, args, access !== undefined);
  if (diff) dialog.diff(diff);
  if (why?.type === 'dangers') for (const danger of why.dangers) showDanger(dialog, danger);
  dialog.warn(problem && localize(problem));
  for (const words of [access, decision?.unchecked]) dialog.note(words && localize(words), 'dim');
  dialog.note(
    why?.type === 'rule' && t('Asks because of the rule {rule}', { rule: why.rule }),
    'dim',
  );
  if (question.wider?.confined)
    dialog.note(
      question.wider.readOnly
        ? t('What you allow here holds only in read-only mode.')
        : t(
            'Allowing confined commands allows edits too. New hosts, and what cannot be undone, still ask.',
          ),
      'dim',
    );

  const chosen = await dialog.choose<AnswerTo<'call'> | 'edit' | 'reason'>(
    [t('Allow'), { type: 'call' }],
    [t('Deny'), DENY],
    [
      ...grantsOf(question),
      [t('Edit arguments'), 'edit'],
      [t('Deny, and give a reason'), 'reason'],
    ],
  );
  if (chosen === 'edit') return { type: 'call', args: await editArguments(dialog, edit ?? args) };
  if (chosen !== 'reason') return chosen;
  dialog.note(t('Reason, for the model'), 'bold');
  return { type: 'deny', reason: (await dialog.read()).trim() };
}

function grantsOf({ canRemember, wider = {} }: CallQuestion): Option<AnswerTo<'call'>>[] {
  const prefix = `“${wider.prefix ?? ''}”`;
  const name = wider.destinations?.join(', ') ?? '';
  const grants = [
    [wider.edits, t('Allow edits for this chat'), 'chat', 'edits'],
    [canRemember && !wider.edits, t('Always in this chat'), 'chat', undefined],
    [canRemember, t('Always in this workspace'), 'workspace', undefined],
    [wider.server, t('Allow this server for this chat'), 'chat', 'server'],
    [wider.confined, t('Allow confined commands in this chat'), 'chat', 'confined'],
    [wider.confined, t('Allow confined commands in this workspace'), 'workspace', 'confined'],
    [wider.prefix, t('Allow {prefix} for this chat', { prefix }), 'chat', 'prefix'],
    [wider.prefix, t('Allow {prefix} in this workspace', { prefix }), 'workspace', 'prefix'],
    [name, t('Trust {name} in this chat', { name }), 'chat', 'destinations'],
    [name, t('Trust {name} in this workspace', { name }), 'workspace', 'destinations'],
  ] as const;
  return grants
    .filter(([isOffered]) => isOffered)
    .map(([, label, scope, kind]) => [label, { type: 'call', scope, wider: kind }]);
}

function showArguments(dialog: Dialog, args: JsonObject, isCommand: boolean): void {
  const { command, ...others } = args;
  if (isCommand && typeof command === 'string') {
    dialog.quote(command, 'bold');
    return dialog.note(Object.keys(others).length > 0 && JSON.stringify(others));
  }
  const { json, passages } = splitMultilineArguments(args);
  dialog.note(t('Arguments'));
  dialog.quote(json);
  for (const [at, { place, text }] of passages.entries()) {
    dialog.note(`${at + 1}. ${place}`, 'dim');
    dialog.quote(text);
  }
}

async function editArguments(dialog: Dialog, args: JsonObject): Promise<JsonObject> {
  // Each space but a single ordinary one is escaped, so that the line can be edited as it is shown.
  let initial = escapeInvisible(JSON.stringify(args)).replace(
    /[^\S ]|(?<= ) /g,
    (space) => `\\u${space.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  for (;;) {
    initial = await dialog.read({ initial });
    const edited = parseJson(initial);
    if (isJsonObject(edited)) return edited;
    dialog.warn(t('The arguments must be one JSON object.'));
  }
}

function showDanger(dialog: Dialog, danger: Danger): void {
  const [warning, ...facts] = describeDanger(danger);
  dialog.warn(warning);
  for (const fact of facts) dialog.note(`- ${fact}`);
}

export function askHost(
  dialog: Dialog,
  { server, host, inward, tool, danger }: HostQuestion,
): Promise<AnswerTo<'host'>> {
  dialog.title(
    server === BUILT_IN_SERVER
      ? t('Let the command connect to {host}?', { host })
      : t('Let {server} connect to {host}?', { server: quoteServerName(server), host }),
  );
  dialog.note(
    inward
      ? t('That is on this machine or your private network.')
      : t('It can send that host whatever it can read.'),
  );
  dialog.note(
    tool
      ? t('If the call to {tool} fails while it waits, allowing this runs it again.', { tool })
      : t('No call is running.'),
    'dim',
  );
  if (danger) showDanger(dialog, danger);
  const name = danger?.destination;
  return dialog.choose<AnswerTo<'host'>>(
    [t('Allow once'), { type: 'host' }],
    [t('Deny'), DENY],
    [
      [
        name ? t('Trust {name} in this chat', { name }) : t('Always in this chat'),
        { type: 'host', scope: 'chat' },
      ],
      [
        name ? t('Trust {name} in this workspace', { name }) : t('Always in this workspace'),
        { type: 'host', scope: 'workspace' },
      ],
    ],
  );
}

export function askAccess(
  dialog: Dialog,
  { need, paths, program }: AccessQuestion,
): Promise<AnswerTo<'access'>> {
  const path = paths.join(', ');
  const [question = '', effect] = {
    git: [
      t('Let commands write to git?'),
      t(
        'They can then commit, and change branches. Undo takes that back, and hooks still wait for you.',
      ),
    ],
    secret: [
      t('Let commands read {path}?', { path }),
      t(
        'The values in that file are hidden in what commands print. Commands can still send them to any host that you allow.',
      ),
    ],
    repository: [
      t('Let commands work in {path}?', { path }),
      t(
        'That is the rest of this repository. They can then read and change it, and write to git. Undo covers it, and secret files stay hidden.',
      ),
    ],
  }[need];
  dialog.title(question);
  dialog.note(program && t('"{program}" waits for this.', { program }));
  dialog.note(effect);
  return dialog.choose<AnswerTo<'access'>>(
    [t('Allow in this workspace'), { type: 'access' }],
    [t('Deny'), DENY],
  );
}

export function askLoss(
  dialog: Dialog,
  { server, tool = '', path, folder, cause }: LossQuestion,
): Promise<AnswerTo<'loss'>> {
  const isServer = server !== BUILT_IN_SERVER;
  dialog.title(
    t('Let {server} change {path}?', { server: isServer ? quoteServerName(server) : tool, path }),
  );
  dialog.warn(t('This change cannot be undone, because {why}.', { why: localize(cause) }));
  dialog.note(
    isServer
      ? t('Allow holds until the server stops. After Deny, the file is read-only to it.')
      : t('Allow holds for this call. After Deny, the file is read-only to it.'),
  );
  const wider =
    folder === '.'
      ? t('Allow for the whole workspace')
      : t('Allow for all of {folder}', { folder: `${folder ?? ''}/` });
  return dialog.choose<AnswerTo<'loss'>>(
    [t('Allow'), { type: 'loss' }],
    [t('Deny'), DENY],
    [folder !== undefined && [wider, { type: 'loss', folder: true }]],
  );
}
