// What happens to a question that nobody is asked: a flag answers it, or it is denied and named.
import { joinWords, mapStrings, phrase, type Words } from '../../base/l10n/phrase.ts';
import { t } from '../../base/l10n/translate.ts';
import { pauseFor } from '../../core/agent/limits.ts';
import { approveUnedited } from '../../core/agent/sampling/request.ts';
import type { Chat } from '../../core/chat/chat.ts';
import type { CallQuestion } from '../../core/chat/live.ts';
import type { Answer, Question } from '../../core/chat/questions/question.ts';
import type { Core } from '../../core/core.ts';
import { accessFor } from '../../core/tools/commands/access-requests.ts';
import { BUILT_IN_SERVER } from '../../mcp/config/server-config.ts';
import type { Answer as FieldValue, Field, Form } from '../../mcp/elicitation/form.ts';
import { matchesHost, parsePattern } from '../../sandbox/network/hosts.ts';
import type { Flags } from '../arguments.ts';
import { ownSettingsFile } from '../platform/settings.ts';
import { variableOfInput } from '../platform/vault.ts';
import { oneLine, shellWord } from '../terminal/text.ts';
import { askedCall } from './asked-call.ts';
import { describeDanger } from './dangers.ts';
import { readField } from './fields.ts';

const ONLY_TERMINAL = phrase('No flag allows that. Run it in a terminal to be asked.');

/** Returns the answer that the user has given ahead, if there is one. It holds for this run only. */
export function answerFromFlags(question: Question, flags: Flags, core: Core): Answer | undefined {
  switch (question.type) {
    case 'host': {
      const target = parsePattern(question.host);
      // As in a list of hosts, a wildcard does not reach this machine or the private network.
      const allows = (pattern: string): boolean =>
        target !== undefined &&
        matchesHost(pattern, target) &&
        !(question.inward && parsePattern(pattern)?.host.startsWith('*'));
      return !question.danger && flags['allow-host']?.some(allows) ? { type: 'host' } : undefined;
    }
    case 'sampling': {
      const { request } = question;
      const isAllowed = flags['allow-sampling']?.includes(request.server);
      return isAllowed && !isAtLimit(core) ? approveUnedited(request) : undefined;
    }
    case 'form': {
      const { content, faults } = fillForm(question.form, flags);
      const isAnswered = givenFor(question.form, flags).size > 0 && faults.length === 0;
      return isAnswered ? { type: 'form', content } : undefined;
    }
    case 'conflicts':
      return flags.force ? { type: 'conflicts', overwrite: true } : undefined;
    default:
      return undefined;
  }
}

function isAtLimit(core: Core): boolean {
  return pauseFor(core.openChats.agent.chat.events, core.settings()) !== undefined;
}

/** Returns what `--answer` gives for the form's fields, by their keys. */
function givenFor({ server, fields }: Form, { answer = [] }: Flags): Map<string, string> {
  return new Map(
    fields.flatMap(({ key }) => {
      const start = `${server}/${key}=`;
      const given = answer.findLast((each) => each.startsWith(start));
      return given === undefined ? [] : [[key, given.slice(start.length)] as const];
    }),
  );
}

function fillForm(
  form: Form,
  flags: Flags,
): { content: Record<string, FieldValue>; faults: { field: Field; fault: Words }[] } {
  const given = givenFor(form, flags);
  const content = new Map<string, FieldValue>();
  const faults = form.fields.flatMap((field) => {
    const typed = given.get(field.key);
    const read =
      typed === undefined && field.initial !== undefined
        ? { answer: field.initial }
        : readField(field, typed ?? '');
    if (read.fault !== undefined) return { field, fault: read.fault };
    if (read.answer !== undefined) content.set(field.key, read.answer);
    return [];
  });
  return { content: Object.fromEntries(content), faults };
}

/** A denial is one line, since a further one would show its remedy as someone else's text. */
export function denial(asked: Words, remedy: Words): Words {
  const what = mapStrings(asked, oneLine);
  return phrase('Denied, with no terminal to ask in: {what}. {remedy}', { what, remedy });
}

function allowedBy(flag: string, ...values: string[]): Words {
  const written = values.map((value) => `${flag} ${shellWord(value)}`).join(' ') || flag;
  return phrase('To allow it, add {flag}', { flag: written });
}

/** Names a question, and what would allow it. */
export function describeDenial(question: Question, flags: Flags, core: Core): Words {
  switch (question.type) {
    case 'call':
      return deniedCall(question, core.openChats.agent.chat);
    case 'host': {
      const { server, host, danger } = question;
      return denial(
        server === BUILT_IN_SERVER
          ? phrase('a connection from a command to {host}', { host })
          : phrase('a connection from "{server}" to {host}', { server, host }),
        danger
          ? joinWords([...describeDanger(danger), ONLY_TERMINAL], ' ')
          : allowedBy('--allow-host', host),
      );
    }
    case 'sampling': {
      const { server } = question.request;
      return denial(
        phrase('a prompt from "{server}" for the model', { server }),
        isAtLimit(core)
          ? phrase('The chat is at one of its limits.')
          : allowedBy('--allow-sampling', server),
      );
    }
    case 'form':
      return deniedForm(question.form, flags);
    case 'consent': {
      const { name, proposal } = question.server.config;
      return denial(
        phrase('starting "{name}", which the workspace proposes', { name }),
        allowedBy('--config', proposal?.file ?? ''),
      );
    }
    case 'unconfined':
      return denial(
        phrase('starting "{name}" without a sandbox', { name: question.server.name }),
        joinWords(
          [
            question.why,
            phrase(
              'To allow it, give its entry "access": "unconfined", in a file that --config names.',
            ),
          ],
          ' ',
        ),
      );
    case 'input': {
      const { server, input } = question;
      return denial(
        phrase('the input "{id}" of "{name}"', { id: input.id, name: server.name }),
        phrase('To give it, set {variable}', { variable: variableOfInput(input.id) }),
      );
    }
    case 'signIn':
    case 'credentials':
      return denial(
        phrase('signing in to "{name}"', {
          name: ('page' in question ? question.page : question.need).server,
        }),
        phrase('Sign in once in a terminal, or give its entry an Authorization header.'),
      );
    case 'access':
      return denial(
        question.need === 'git'
          ? phrase('writes to git by commands')
          : phrase('access to {names} for commands', { names: question.paths.join(', ') }),
        phrase('To allow it, put {setting} in {file}', {
          setting: `"rootbound.commands.access": ${JSON.stringify(accessFor(question))}`,
          file: ownSettingsFile(),
        }),
      );
    case 'loss':
      return denial(
        phrase('a change to {file} that cannot be undone, because {why}', {
          file: question.path,
          why: question.cause,
        }),
        ONLY_TERMINAL,
      );
    case 'openPage':
    case 'page': {
      const { server, host } = question.type === 'page' ? question : question.page;
      return denial(
        phrase('a page on {host} that "{server}" asks you to open', { server, host }),
        ONLY_TERMINAL,
      );
    }
    case 'reply':
      return denial(
        phrase('your review of a reply to "{server}"', { server: question.server }),
        ONLY_TERMINAL,
      );
    case 'conflicts':
      return denial(
        phrase('replacing {names}, which may have been changed in other ways', {
          names: question.conflicts.map(({ path }) => path).join(', '),
        }),
        allowedBy('--force'),
      );
    case 'resend':
      throw new Error(t('That needs the editor, and cannot be used on the command line.'));
  }
}

function deniedCall({ call }: CallQuestion, chat: Chat): Words {
  const { name, decision } = askedCall(chat, call);
  const why = decision?.why;
  const what = phrase('a call of {tool}', { tool: name });
  if (why?.type === 'dangers')
    return denial(what, joinWords([...why.dangers.flatMap(describeDanger), ONLY_TERMINAL], ' '));
  if (why?.type !== 'rule') return denial(what, allowedBy('--allow', name));
  return denial(
    what,
    phrase('Your rule {rule} asks, and --allow does not override it.', { rule: why.rule }),
  );
}

function deniedForm(form: Form, flags: Flags): Words {
  const { server, message, fields } = form;
  const what = phrase('a form of "{server}" ({message})', {
    server,
    message: message.slice(0, 200).toWellFormed(),
  });
  if (fields.length === 0) return denial(what, ONLY_TERMINAL);
  const given = givenFor(form, flags);
  const { faults } = fillForm(form, flags);
  const wrong = faults.filter(({ field }) => given.has(field.key));
  if (wrong.length > 0)
    return denial(
      what,
      joinWords(
        wrong.flatMap(({ field, fault }) => [`--answer ${server}/${field.key}:`, fault]),
        ' ',
      ),
    );
  const missing = faults.length > 0 ? faults.map(({ field }) => field) : fields;
  const hintOf = (field: Field): string =>
    'choices' in field ? field.choices.map(({ value }) => value).join('|') : field.type;
  return denial(
    what,
    allowedBy('--answer', ...missing.map((field) => `${server}/${field.key}=<${hintOf(field)}>`)),
  );
}
