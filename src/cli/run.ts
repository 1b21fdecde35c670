// `rootbound run`: one turn of a chat in the current folder.
import path from 'node:path';
import { t } from '../base/l10n/translate.ts';
import type { Agent } from '../core/agent/agent.ts';
import { compactChat, parseCompact } from '../core/agent/context/compact-command.ts';
import type { Attachment } from '../core/chat/events.ts';
import type { Core } from '../core/core.ts';
import { changedTools } from '../core/permissions/pins.ts';
import { parseRules } from '../core/permissions/rules.ts';
import { parsePattern } from '../sandbox/network/hosts.ts';
import type { Flags, RunCommand } from './arguments.ts';
import { EXIT, exitCodeOf, UsageError } from './exit-codes.ts';
import { localPlatform } from './platform/platform.ts';
import { Session } from './session.ts';
import { readStdin } from './stdin.ts';
import type { Screen } from './terminal/screen.ts';

export async function run(command: RunCommand, screen: Screen): Promise<number> {
  const { flags } = command;
  const platform = localPlatform(command);
  checkPatterns(flags);
  const piped = await readStdin(command.awaitsStdin, platform.workspace.encodingOf('.'));
  if (piped === undefined)
    screen.say(t('stdin is open but silent, so it was not read. Add - to wait for it.'), 'warning');
  const text = command.prompt || (piped?.trim() ?? '');
  if (!text && !flags.continue)
    throw new UsageError(t('Give a prompt, as an argument or on stdin.'));
  // What is piped beside a prompt may be anyone's text, so the flow check takes it for a stranger's.
  const attachments: Attachment[] =
    command.prompt && piped?.trim()
      ? [{ kind: 'resource', label: 'stdin', parts: [{ type: 'text', text: piped }] }]
      : [];
  // A new chat would take the place of the one that was to be summarised.
  if (parseCompact(text) !== undefined && (!flags.continue || attachments.length > 0))
    throw new UsageError(t('/compact needs --continue, and takes no attachment from stdin.'));
  if (Object.keys(process.env).some((name) => /^(https?|all)_proxy$/i.test(name)))
    (await import('./platform/proxy.ts')).useProxyVariables();

  const session = new Session(platform, flags, screen);
  const { core } = session;
  if (!flags.continue) core.openChats.startNew();
  const { agent } = core.openChats;
  const { log } = agent.chat;
  if (flags.continue && !session.hasChat())
    throw new UsageError(t('There is no chat in this folder to continue.'));
  reportNewFiles(core);

  return session.perform(async (transcript) => {
    const since = log.length;
    await runTurn(agent, text, attachments);
    const hasRun = log.length > since;
    if (!session.signal.aborted) await review(session, since);
    transcript.showSummary();
    const end = log.outline.findLast((event) => event.type === 'end');
    if (hasRun && end) return exitCodeOf(end.ending, session.hasDenied);
    if (log.length > since) return EXIT.answered;
    screen.say(t('The last turn has its answer. Give a prompt to go on.'), 'error');
    return EXIT.usage;
  });
}

/** With no text, the last turn goes on from where it has stopped. */
async function runTurn(agent: Agent, text: string, attachments: Attachment[]): Promise<void> {
  if (!text) return agent.resume();
  const keep = parseCompact(text);
  if (keep !== undefined) return compactChat(agent, keep);
  const { servers } = agent.env;
  const turn = agent.send(text, attachments);
  // The turn would start these only once the model's client has loaded. It reports their failures.
  const headStart = servers.refresh().then(() => {
    for (const server of servers.all) if (server.config.vouchedIn) void server.start();
  });
  await Promise.all([turn, headStart]);
}

async function review(session: Session, since: number): Promise<void> {
  const { openChats, servers, ledger } = session.core;
  const load = (): Promise<typeof import('./questions/reviews.ts')> =>
    import('./questions/reviews.ts');
  const changed = servers.all.filter((server) => changedTools(ledger.here(), server).length > 0);
  for (const server of changed) await (await load()).reviewTools(session, server);
  // A program can change files until it has ended, and those changes may be held back too.
  await Promise.all([openChats.agent.commands?.close(), servers.close()]);
  if (openChats.agent.chat.log.outline.some(({ type }) => type === 'held'))
    await (await load()).reviewHeld(session, since);
}

/** With no editor to watch the disk, the receipts say which new secret files a server must lose sight of. */
function reportNewFiles({ openChats, servers, workspace }: Core): void {
  openChats.listen((change) => {
    if (change.type !== 'event' || change.event.type !== 'receipt') return;
    for (const folder of workspace.folders())
      for (const file of change.event.files.filter(
        ({ kind }) => kind === 'created' || kind === 'renamed',
      ))
        for (const server of servers.all) server.fileCreated(path.resolve(folder.path, file.path));
  });
}

function checkPatterns({ allow = [], 'allow-host': hosts = [], answer = [] }: Flags): void {
  const checks = [
    [
      '--allow',
      '<server>/<tool>',
      allow.find((tool) => parseRules({ tool, action: 'allow' }).problems.length > 0),
    ],
    ['--allow-host', '<host>[:<port>]', hosts.find((host) => !parsePattern(host))],
    ['--answer', '<server>/<field>=<value>', answer.find((given) => !/^.+\/.+=/s.test(given))],
  ] as const;
  for (const [option, form, value] of checks)
    if (value !== undefined)
      throw new UsageError(
        t('{option} takes {form}, and "{value}" is not that.', { option, form, value }),
      );
}
