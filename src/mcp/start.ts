// From an entry to a session: its inputs, its sandbox or its sign-in, and the handshake.
import { untilAborted } from '../base/abort.ts';
import type { ServerConfig } from './config/server-config.ts';
import { WordedError, causeIn } from '../base/errors/errors.ts';
import { Declined, type Era, type Host, type Session } from './host.ts';
import { resolveInputs } from './resolve-inputs.ts';
import type { HttpLaunch, Launch, StdioLaunch } from './config/launch.ts';
import { withLoginPath } from '../sandbox/process/login-path.ts';
import { Authorizer, MAX_SIGN_INS, NeedsSignIn } from './oauth/authorizer.ts';
import type { Folder } from '../base/folders.ts';
import { openSession, type SessionOptions } from './session/session.ts';
import path from 'node:path';
import { rootsToTell, unconfinedPolicy, type EffectivePolicy } from './effective-policy.ts';
import type { HeldChange } from '../sandbox/broker/mailbox.ts';
import { networkVariables } from '../sandbox/environment.ts';
import { windowsVariables } from '../sandbox/windows/variables.ts';
import { confinedFetchServer } from './known-servers/fetch.ts';
import { withLastingMemory } from './known-servers/memory.ts';
import { proposedFolder } from './proposed-folder.ts';
import { SilenceTimer } from './session/silence-timer.ts';
import { Run } from './run.ts';
import { outsideWorkspace } from './untrusted.ts';
import { asClause, isWords, mapStrings, phrase, words } from '../base/l10n/phrase.ts';

const START_LIMIT_MS = 60_000;

export interface Start {
  config: ServerConfig;
  /** The roots that the user chose, of which the policy may leave some out. */
  roots: readonly Folder[];
  policy: EffectivePolicy;
  era: Era | undefined;
  /** Whether to sign in even if the server does not require it. */
  signIn: boolean;
  host: Host;
  signal: AbortSignal;
}

/**
 * Starts a server. Rejects with `Declined`, or with an error that is worded as the end of a
 * sentence.
 */
export async function open(start: Start): Promise<Run> {
  const launch = await launchOf(start.config, start.host, start.signal);
  if (launch.type !== 'stdio') return new Run(await connectHttp(launch, start), start.policy);
  const { machine } = start.host;
  const found = await withLoginPath(launch, machine);
  return startStdio(start.host.trusted() ? found : outsideWorkspace(found, machine), start);
}

export async function signOut(config: ServerConfig, host: Host): Promise<void> {
  const launch = await launchOf(config, host, new AbortController().signal);
  if (launch.type !== 'stdio') await new Authorizer(config.name, launch, host).signOut();
}

function launchOf(config: ServerConfig, host: Host, signal: AbortSignal): Promise<Launch> {
  return resolveInputs(config, host, (input) => host.input(config, input, signal));
}

async function startStdio(written: StdioLaunch, start: Start): Promise<Run> {
  const { config, roots, policy, host, signal } = start;
  const { machine } = host;
  const store = path.join(machine.storage, config.identity);
  const launch = await withLastingMemory(written, store, policy.kind === 'confined', machine);
  if (policy.kind !== 'confined') return runUnconfined(launch, start);
  const { confine } = await import('../sandbox/confine.ts');
  const confinement = await confine({
    launch,
    ...confinedFetchServer(launch, policy),
    reach: policy,
    idle: await host.features.idleRequester(config),
    journalOwner: await host.features.idleJournalOwner(config.name),
    store,
    machine,
    signal,
  });
  if (isWords(confinement))
    return runUnconfined(launch, {
      ...start,
      policy: unconfinedPolicy(config, roots, confinement),
    });
  const onHeld = (changes: HeldChange[]): void => host.features.held(config.name, changes);
  const limit = new SilenceTimer(START_LIMIT_MS);
  confinement.pauseWhileAsking(() => limit.pause());
  try {
    const session = await initialize(
      launch,
      { wrap: () => confinement.launch() },
      start,
      limit.signal,
    );
    confinement.pauseWhileAsking(() => session.pauseTimers());
    return new Run(session, policy, confinement, onHeld);
  } catch (error) {
    onHeld(await confinement.release());
    const folder = proposedFolder(config, policy, machine);
    const advice = folder
      ? phrase('It is confined, and cannot see {folder}. Change Access offers that folder.', {
          folder,
        })
      : phrase('It is confined. If it needs more, use Change Access.');
    throw new WordedError(words`${causeIn(error)}\n${advice}`, { cause: error });
  } finally {
    limit.pause();
  }
}

async function runUnconfined(launch: StdioLaunch, start: Start): Promise<Run> {
  const { config, policy, host, signal } = start;
  const why = policy.kind === 'unconfined' && policy.unavailable;
  if (why && !(await untilAborted(host.acceptUnconfined(config, why), signal)))
    throw new Declined('unconfinable');
  const { platform, env: from } = host.machine;
  const system = platform === 'win32' && windowsVariables(from);
  const env = { ...system, ...networkVariables(from), ...launch.env };
  return new Run(await initialize({ ...launch, env }, {}, start), policy);
}

async function connectHttp(launch: HttpLaunch, start: Start): Promise<Session> {
  const authorizer = new Authorizer(start.config.name, launch, start.host);
  for (let signIns = 0; ; signIns++) {
    try {
      const session = await initialize(launch, { authorizer }, start);
      // A requested sign-in comes after the first attempt, because a refusal would have said where
      // to sign in.
      if (!start.signIn || session.signedIn || signIns > 0) return session;
      await session.close();
      await authorizer.signIn(start.signal);
    } catch (error) {
      if (!(error instanceof NeedsSignIn) || signIns === MAX_SIGN_INS) throw error;
      await authorizer.signIn(start.signal, error).catch((cause: unknown) => {
        if (cause instanceof Declined) throw cause;
        const redact = (text: string): string => start.host.secrets.redact(text, start.config.name);
        const why = asClause(mapStrings(causeIn(cause), redact), 500);
        throw new WordedError(
          phrase(
            '{cause}, and signing in failed: {why}. If it takes a key, put that in its "headers".',
            { cause: error.words, why },
          ),
        );
      });
    }
  }
}

async function initialize(
  launch: Launch,
  options: Pick<SessionOptions, 'authorizer' | 'wrap'>,
  { config, policy, era, host, signal }: Start,
  limit = AbortSignal.timeout(START_LIMIT_MS),
): Promise<Session> {
  signal.throwIfAborted();
  const opening = { config: { ...config, launch }, roots: rootsToTell(policy), ...options };
  const openIn = (era: Era | undefined): Promise<Session> =>
    openSession({ ...opening, era }, host, AbortSignal.any([signal, limit])).catch(
      (error: unknown) => {
        throw limit.aborted
          ? new WordedError(
              phrase('it did not answer within {limit} s.', { limit: START_LIMIT_MS / 1000 }),
            )
          : error;
      },
    );
  const session = await openIn(era);
  if (!session.prefersLegacy || era || config.protocol) return session;
  // No tool has been called yet, so starting again repeats nothing.
  await session.close();
  return openIn('legacy');
}
