// The cards with which a command gets more of the user's project: git, a file such as .env, or the parts
// of the repository that lie outside the open folders. A yes holds for this workspace.
import pLimit, { type LimitFunction } from 'p-limit';
import { untilAborted } from '../../../base/abort.ts';
import { isInside, isInsideAny } from '../../../base/folders.ts';
import { realPath } from '../../../base/real-paths.ts';
import type { AccessChange } from '../../../sandbox/access.ts';
import { findRepository } from '../../../sandbox/git/repository.ts';
import { outermost, type Reach } from '../../../sandbox/plan.ts';
import { existsOnDisk, isGitDirectory } from '../../../sandbox/runnable/runnable-files.ts';
import type { Chat } from '../../chat/chat.ts';
import type { Need } from '../../chat/events.ts';
import type { AccessQuestion } from '../../chat/live.ts';
import { BUILT_IN } from '../../permissions/fingerprint.ts';
import { displayPaths } from '../receipts/display-paths.ts';
import { commandPolicy, type CommandContext } from './policy.ts';
import { hideValuesIn } from './variables.ts';

/** Unlike those on its card, these paths are real ones. */
type AccessRequest = Omit<AccessQuestion, 'type'>;

export class AccessRequests {
  /** A no holds for the chat, so that a model that tries again cannot wear the user down. */
  private readonly declined = new Set<string>();
  /** Commands that lack the same thing ask one after the other, so that one answer serves them all. */
  private readonly turns = new Map<string, LimitFunction>();

  constructor(
    private readonly chat: Chat,
    private readonly context: CommandContext,
  ) {}

  /** Resolves to whether commands have the access now. */
  ask(request: AccessRequest, signal: AbortSignal): Promise<boolean> {
    const key = JSON.stringify([request.need, request.need === 'git' ? [] : request.paths]);
    const inTurn = this.turns.get(key) ?? pLimit(1);
    this.turns.set(key, inTurn);
    return untilAborted(
      inTurn(() => this.askOnce(request, key, signal)),
      signal,
    );
  }

  private async askOnce(
    request: AccessRequest,
    key: string,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { chat, context } = this;
    const { need, paths, program } = request;
    if (!this.isGiven(request)) {
      if (this.declined.has(key)) return false;
      const shown = need === 'repository' ? paths : paths.map(displayPaths(context.workspace));
      const names = shown.map((name) => chat.redact(name));
      const answer = await chat.ask(
        { type: 'access', need, paths: names, program: program && chat.redact(program) },
        signal,
      );
      if (answer.type === 'deny') return (this.declined.add(key), false);
      if (!this.isGiven(request))
        context.ledger.grant({ ...BUILT_IN, type: 'access', added: accessFor(request) });
    }
    await hideValuesIn(paths, context);
    return this.isGiven(request);
  }

  /** A command that keeps running has the policy of its start, and may lack what the user has given since. */
  private isGiven({ need, paths }: AccessRequest): boolean {
    const policy = commandPolicy(this.context);
    if (policy.kind !== 'confined') return false;
    const given = need === 'secret' ? policy.read : policy.write;
    return need === 'git' ? policy.git : paths.every((file) => given.includes(file));
  }
}

export function accessFor({ need, paths }: AccessRequest): AccessChange {
  return { git: { git: true }, secret: { read: paths }, repository: { git: true, write: paths } }[
    need
  ];
}

/**
 * Returns what commands in `cwd` lack of its repository: the top of a monorepo, or the git directory of a
 * worktree or a submodule. A repository of dotfiles in the home folder is no project's.
 */
export function repositoryNeeds(cwd: string, reach: Reach, home: string): Need[] {
  const real = (files: string[]): string[] => files.flatMap((file) => realPath(file) ?? []);
  const [writable, given] = [real(reach.writable), real([...reach.write, ...reach.read])];
  const repository = isInsideAny(writable, cwd) ? findRepository(cwd) : undefined;
  if (!repository || !isGitDirectory(repository.common, existsOnDisk)) return [];
  const folders = outermost(real([repository.top, repository.common]));
  if (folders.some((folder) => isInside(folder, realPath(home) ?? home))) return [];
  return folders
    .filter((folder) => !isInsideAny([...writable, ...given], folder))
    .map((target) => ({ type: 'repository', target }));
}
