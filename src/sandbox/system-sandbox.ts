// Chooses and sets up the operating system's sandbox.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { findBubblewrap } from './availability.ts';
import { brokerCommand, lineOf, type Job } from './broker/job.ts';
import type { Mailbox } from './broker/mailbox.ts';
import { SpareBroker } from './broker/spare.ts';
import { underBubblewrap, type Bubblewrap } from './bubblewrap.ts';
import type { JournalClient } from './journal/client.ts';
import { limitMessages, limitsInEffect } from './limits.ts';
import type { Machine } from './machine.ts';
import type { SandboxPlan } from './plan.ts';
import type { Command } from './process/command.ts';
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
/** The shell cannot even load its libraries unless the broker hands them over. */
const TRIAL = { command: '/bin/sh', args: ['-c', ': < /dev/null'], env: {}, cwd: path.sep };

/** Each bubblewrap's text of --help, which says what options its version has. */
const usages = new Map<string, Promise<string>>();
/** Why the broker fails on this system, if it does, by the broker and the bubblewrap. */
const trials = new Map<string, Promise<string | undefined>>();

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
  const limits = limitsInEffect(machine.limits());
  const broker: Command = {
    ...brokerCommand(machine.brokerScript),
    pipe: '',
    attach: () => undefined,
  };
  // Nothing else takes as long as the broker's start, so that comes first.
  const spare = new SpareBroker(broker);
  const bubblewrap = await bubblewrapOf(machine);

  const wrapPlainly: Sandbox['wrapPlainly'] = (plan, launch) =>
    underBubblewrap(bubblewrap, plan, launch, plan.own);
  function jobFor(plan: SandboxPlan, launch: Command, { held, reports }: Mailbox): Job {
    const { write, own, readOnly, hidden, shown, searched, git, runnable } = plan;
    const { isCommand = false } = plan;
    return {
      launch: underBubblewrap(bubblewrap, plan, launch, []),
      policy: { write, own, readOnly, hidden, shown, searched, git, isCommand, runnable },
      held,
      reports: isCommand ? reports : undefined,
      directPort: plan.filter?.directPort,
      limits,
      limitMessages: limitMessages(limits),
    };
  }
  const withBroker: Sandbox['wrapMain'] = (plan, launch, mailbox, journal) => {
    const { start, attach = broker.attach } = journal?.forLaunch() ?? {};
    return {
      ...broker,
      pipe: lineOf({ ...jobFor(plan, launch, mailbox), journal: start }),
      attach,
    };
  };

  let hasBroker = true;
  async function whyNoBroker(plan: SandboxPlan, mailbox: Mailbox): Promise<Words | undefined> {
    const key = JSON.stringify([machine.brokerScript, bubblewrap.program]);
    const trial = trials.get(key) ?? spare.tryOut(jobFor({ ...plan, hidden: [] }, TRIAL, mailbox));
    trials.set(key, trial);
    const errors = await trial;
    hasBroker = errors === undefined;
    if (errors === undefined) return undefined;
    trials.delete(key);
    return phrase(
      'Its changes to your files cannot be checked here ({errors}). That needs Linux 5.14 or later with glibc, on x64 or ARM64. In WSL, set networkingMode=nat in .wslconfig.',
      { errors: errors.slice(0, 200) },
    );
  }
  const wrap: Sandbox['wrapMain'] = (plan, launch, ...rest) =>
    hasBroker ? withBroker(plan, launch, ...rest) : wrapPlainly(plan, launch);
  return {
    wrap,
    wrapMain: (...run) => ({ ...wrap(...run), waiting: hasBroker ? spare.take() : undefined }),
    release: () => spare.kill(),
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
