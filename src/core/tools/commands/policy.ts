// What a command can reach. The card and the sandbox both read this.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { describeIssues } from '../../../base/errors/zod-issues.ts';
import { effectivePolicy, type EffectivePolicy } from '../../../mcp/effective-policy.ts';
import {
  accessShape,
  DEFAULT_ACCESS,
  restrictionsOf,
  type Access,
} from '../../../sandbox/access.ts';
import type { Machine } from '../../../sandbox/machine.ts';
import type { Reach } from '../../../sandbox/plan.ts';
import { accessOf } from '../../permissions/access.ts';
import { BUILT_IN } from '../../permissions/fingerprint.ts';
import type { Ledger } from '../../permissions/ledger.ts';
import type { Secrets } from '../../secrets/secrets.ts';
import type { Workspace } from '../files/workspace.ts';
import { expandHome, isInsideAny } from '../../../base/folders.ts';
import { realPath } from '../../../base/real-paths.ts';
import { phrase } from '../../../base/l10n/phrase.ts';

export interface CommandContext {
  workspace: Workspace;
  secrets: Secrets;
  ledger: Ledger;
  commandMachine: Machine;
  commandAccess: () => unknown;
  commandEnv: () => unknown;
  /** Returns the folders of the skills that the chat has loaded. */
  skillFolders?: () => string[];
  /** With this, commands write nothing of the user's and have no network, whatever has been granted. */
  readOnly?: boolean;
}

const setting = z.omit(accessShape, { confined: true });

export function commandPolicy(context: CommandContext): EffectivePolicy {
  const { commandMachine: machine, ledger } = context;
  const parsed = setting.safeParse(context.commandAccess() ?? {});
  // A broken setting may have been meant to take access away, so it leaves the least.
  const given = parsed.data ?? { ...DEFAULT_ACCESS, workspace: 'none', network: false };
  const notes = parsed.error
    ? [
        phrase('rootbound.commands.access is broken ({cause}).', {
          cause: describeIssues(parsed.error),
        }),
      ]
    : [];
  const [first] = machine.folders();
  const resolve = (file: string): string =>
    path.resolve(first?.path ?? machine.home, expandHome(file, machine.home));
  const declared = {
    ...given,
    confined: true,
    read: given.read.map(resolve),
    write: given.write.map(resolve),
  };
  // Only servers have limits in the ledger, so a damaged record cannot have been one for commands.
  const granted = accessOf(
    ledger.here().filter(({ type }) => type === 'access'),
    BUILT_IN,
    declared,
  );
  // A skill in the workspace is readable only as far as the workspace is, so it cannot widen that.
  const opened = machine.folders().flatMap((folder) => realPath(folder.path) ?? []);
  const skills = (context.skillFolders?.() ?? []).filter((each) => !isInsideAny(opened, each));
  const access = context.readOnly ? onlyReading(granted) : granted;
  const launch = { type: 'stdio' as const, command: 'sh', args: [], env: {}, cwd: path.sep };
  const restrictions = restrictionsOf(false, {}, {}, resolve);
  const policy = effectivePolicy(
    { launch, access: { ...access, read: [...access.read, ...skills] }, restrictions, notes },
    machine.folders(),
    machine,
  );
  // Seatbelt cannot keep a listener to the loopback.
  if (machine.platform === 'darwin' && policy.kind === 'confined' && policy.network !== false)
    policy.notes.push(
      phrase('It can listen on a port, where other machines can connect to it with no question.'),
    );
  return policy;
}

function onlyReading(access: Access): Access {
  return {
    ...access,
    workspace: access.workspace === 'none' ? 'none' : 'read',
    network: false,
    git: false,
    read: [...new Set([...access.read, ...access.write])],
    write: [],
  };
}

/** Whether `now` lacks something that a command got from `before`. */
export function isNarrower(now: EffectivePolicy, before: EffectivePolicy): boolean {
  if (now.kind !== 'confined' || before.kind !== 'confined') return false;
  const pathsOf = ({ roots, writable, read, write }: Reach): string[] => [
    ...[...roots.map((root) => root.path), ...read, ...write].map((file) => `read ${file}`),
    ...[...writable, ...write].map((file) => `write ${file}`),
  ];
  return (
    (before.git && !now.git) ||
    !isDeepStrictEqual(now.network, before.network) ||
    pathsOf(before).some((each) => !pathsOf(now).includes(each))
  );
}
