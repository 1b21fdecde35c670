// Chooses and sets up the operating system's sandbox.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { findBubblewrap } from './availability.ts';
import { brokerCommand, type Job } from './broker/job.ts';
import type { Mailbox } from './broker/mailbox.ts';
import { underBubblewrap, type Bubblewrap } from './bubblewrap.ts';
import type { JournalClient } from './journal/client.ts';
import { limitMessages, limitsInEffect } from './limits.ts';
import type { Machine } from './machine.ts';
import type { SandboxPlan } from './plan.ts';
import type { Command } from './process/command.ts';
import { runToEnd, spawnWaiting } from './process/spawn.ts';
import { phrase, type Words } from '../base/l10n/phrase.ts';

export interface Sandbox {
  wrap: (plan: SandboxPlan, launch: Command, mailbox: Mailbox) => Command;
  /** Does as `wrap`, for the command itself. Its first start gets a broker that is already up. */
  wrapMain: (
    plan: SandboxPlan,
    launch: Command,
    mailbox: Mailbox,
    journal?: JournalClient,
  ) => Command;
  /** This leaves the broker out, for a check of the mounts alone. */
  wrapPlainly: (plan: SandboxPlan, launch: Command) => Command;
  /** Resolves to why the broker does not work here, if it does not. Await it before `wrap`. */
  whyNoBroker: (plan: SandboxPlan, mailbox: Mailbox) => Promise<Words | undefined>;
  /** Advice for the user when the sandbox does not start. */
  advice: Words;
  release: () => void;
}

const ADVICE = phrase(
  'It needs user namespaces. In Docker, add --security-opt seccomp=unconfined. On Ubuntu 24.04, run:\nsudo apt install apparmor-profiles\nsudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/\nsudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict',
);
const PROBE_LIMIT_MS = 60_000;

/** Each bubblewrap's text of --help, which says what options its version has. */
const usages = new Map<string, Promise<string>>();
/** The broker's error output on this system, by the broker and the bubblewrap. It is empty if it works. */
const probes = new Map<string, Promise<string>>();

export async function sandboxFor(machine: Machine): Promise<Sandbox> {
  if (machine.platform === 'darwin') {
    const { underSeatbelt } = await import('./seatbelt.ts');
    const advice = phrase('It cannot start inside another sandbox.');
    const whyNoBroker = (): Promise<undefined> => Promise.resolve(undefined);
    const { writeShims } = await import('./programs/macos-variables.ts');
    const shims = writeShims(machine.storage);
    const wrap: Sandbox['wrapPlainly'] = (plan, launch) => underSeatbelt(plan, launch, shims);
    return {
      wrap,
      wrapMain: wrap,
      wrapPlainly: wrap,
      whyNoBroker,
      advice,
      release: () => undefined,
    };
  }
  const bubblewrap = await bubblewrapOf(machine);
  const limits = limitsInEffect(machine.limits());
  const broker: Command = {
    ...brokerCommand(machine.brokerScript),
    pipe: '',
    attach: () => undefined,
  };
  // Node takes about as long to start as the sandbox takes to be planned and checked.
  const spare = spawnWaiting(broker).on('error', () => undefined);
  let isTaken = false;

  const wrapPlainly: Sandbox['wrapPlainly'] = (plan, launch) =>
    underBubblewrap(bubblewrap, plan, launch, plan.own);
  const withBroker: Sandbox['wrapMain'] = (plan, launch, { held, reports }, journal) => {
    const { start, attach = broker.attach } = journal?.forLaunch() ?? {};
    const { write, own, readOnly, hidden, shown, searched, git, runnable } = plan;
    const { isCommand = false } = plan;
    const job: Job = {
      launch: underBubblewrap(bubblewrap, plan, launch, []),
      policy: { write, own, readOnly, hidden, shown, searched, git, isCommand, runnable },
      held,
      reports: isCommand ? reports : undefined,
      directPort: plan.filter?.directPort,
      journal: start,
      limits,
      limitMessages: limitMessages(limits),
    };
    return { ...broker, pipe: JSON.stringify(job), attach };
  };

  let hasBroker = true;
  async function whyNoBroker(plan: SandboxPlan, mailbox: Mailbox): Promise<Words | undefined> {
    const key = JSON.stringify([machine.brokerScript, bubblewrap.program]);
    const probe = probes.get(key) ?? probeBroker((...run) => withBroker(...run, mailbox), plan);
    probes.set(key, probe);
    const errors = await probe;
    hasBroker = errors === '';
    if (hasBroker) return undefined;
    probes.delete(key);
    return phrase(
      'Its changes to your files cannot be checked here ({errors}). That needs Linux 5.14 or later with glibc, on x64 or ARM64. In WSL, set networkingMode=nat in .wslconfig.',
      { errors: errors.slice(0, 200) },
    );
  }
  const wrap: Sandbox['wrapMain'] = (plan, launch, ...rest) =>
    hasBroker ? withBroker(plan, launch, ...rest) : wrapPlainly(plan, launch);
  return {
    wrap,
    wrapMain(...run) {
      const isUsable = hasBroker && !isTaken && spare.exitCode === null && !spare.signalCode;
      isTaken = true;
      return { ...wrap(...run), waiting: isUsable ? spare : undefined };
    },
    release: () => void spare.kill('SIGKILL'),
    wrapPlainly,
    whyNoBroker,
    advice: ADVICE,
  };
}

export async function bubblewrapOf(machine: Machine): Promise<Bubblewrap> {
  const program = findBubblewrap(machine) ?? 'bwrap';
  const usage =
    usages.get(program) ??
    promisify(execFile)(program, ['--help']).then(
      ({ stdout }) => stdout,
      () => '--disable-userns --size',
    );
  usages.set(program, usage);
  const { tmpMegabytes } = limitsInEffect(machine.limits());
  return {
    program,
    canDisableUserns: (await usage).includes('--disable-userns'),
    tmpBytes: (await usage).includes('--size') ? tmpMegabytes * 2 ** 20 : undefined,
  };
}

/** The shell cannot even load its libraries unless the broker hands them over. */
async function probeBroker(
  wrap: (plan: SandboxPlan, launch: Command) => Command,
  plan: SandboxPlan,
): Promise<string> {
  const launch = { command: '/bin/sh', args: ['-c', ': < /dev/null'], env: {}, cwd: path.sep };
  const { code, errors } = await runToEnd(
    wrap({ ...plan, hidden: [], filter: undefined }, launch),
    AbortSignal.timeout(PROBE_LIMIT_MS),
  ).catch((error: unknown) => ({ code: undefined, errors: String(error) }));
  const cause = errors.split('\n').find((line) => /^(\w*Error\b|E[A-Z]+$)/.test(line));
  return code === 0 ? '' : (cause ?? errors) || String(code);
}
