// Answers open(2). The broker opens every file that is to be read, and hands over the descriptor. If
// it only checked the path, the caller could change that to a secret file's before the kernel read it.
import fs from 'node:fs';
import type { Context } from './context.ts';
import type { OpenedPipe } from './pipes.ts';
import { cString, lstat } from '../../journal/file-names.ts';
import { check, fail, failure, O_CLOEXEC, O_TMPFILE, sys, withDescriptor } from '../linux/libc.ts';
import type { Reply } from '../linux/listener.ts';
import type { Request } from '../linux/request.ts';
import { isNameless, pathOfDescriptor } from '../linux/view.ts';

const { O_APPEND, O_CREAT, O_DIRECT, O_EXCL, O_NOATIME, O_NOCTTY, O_NOFOLLOW, O_NONBLOCK } =
  fs.constants;
const { O_DIRECTORY, O_RDWR, O_SYNC, O_TRUNC, O_WRONLY } = fs.constants;
/** open(2) ignores flags that it does not know, but openat2(2) refuses them. */
const KNOWN_FLAGS = [
  ...[O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND],
  ...[O_NONBLOCK, O_SYNC, O_DIRECT, O_NOATIME, O_NOFOLLOW],
].reduce((all, flag) => all | flag);
const PSEUDO_TERMINAL_MAJOR = 136;

export interface OpenArguments {
  folder: number;
  written: string;
  flags: number;
  mode: number;
}

export function answerOpen(
  request: Request,
  { folder, written, flags: given, mode }: OpenArguments,
  context: Context,
): Reply | OpenedPipe {
  const { view, rules, operations, indexes, reporter } = context;
  const flags = given & KNOWN_FLAGS;
  const isExclusive = Boolean(flags & O_CREAT && flags & O_EXCL);
  const file = view.resolve(request, folder, written, !isExclusive && !(flags & O_NOFOLLOW));
  const isWritable = rules.writableTopOf(file) !== undefined;
  // A file with no name cannot be judged. Programs take this error as the cue to name theirs.
  if (given & O_TMPFILE) return isWritable ? failure('EOPNOTSUPP') : nativeIfFolder(given);
  const mustBeFolder = /\/\.?$/.test(written);
  if (mustBeFolder && flags & O_CREAT) fail('EISDIR');
  if (flags & O_CREAT) request.adoptUmask();

  const changes = flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC);
  if (changes && !isWritable) reporter?.noteChange(request, file);
  const opened =
    changes && isWritable && !mustBeFolder && (lstat(file)?.isFile() ?? true)
      ? context.exclusively(() => operations.open(file, flags, mode))
      : flags & O_WRONLY && !(flags & O_RDWR)
        ? 'native'
        : openInView(request, file, { flags, mode, mustBeFolder }, context);
  if (opened === 'native' || opened === failure('ENOENT')) return opened;
  const closeOnExec = Boolean(given & O_CLOEXEC);
  if (typeof opened !== 'number') return { ...opened, closeOnExec };
  return { fd: changes ? opened : indexes.disguise(request, file, opened), closeOnExec };
}

/** With both flags the kernel opens only a folder, or a new file in it, so nothing can be read. */
function nativeIfFolder(flags: number): Reply {
  return flags & O_DIRECTORY ? 'native' : failure('EINVAL');
}

/** The descriptor belongs to one of the sandbox's own mounts, so it is as read-only as they are. */
function openInView(
  request: Request,
  resolved: string,
  { flags, mode, mustBeFolder }: { flags: number; mode: number; mustBeFolder: boolean },
  { view, rules, staging, reporter }: Context,
): number | { pipe: number } {
  let file = resolved === '/dev/tty' ? terminalOf(request) : resolved;
  const change = staging.recordOf(file)?.type;
  if (change === 'deleted') fail('ENOENT');
  if (change === 'file') return check(sys.open(cString(staging.copyOf(file)), O_CLOEXEC, 0));

  let pinned = view.pin(file);
  if (pinned === failure('ENOENT') && flags & O_CREAT) {
    const created = view.open(file, flags | O_EXCL, mode);
    if (created !== failure('EEXIST')) return check(created);
    pinned = view.pin(file);
  }
  // Half of a program's calls at its start are misses, and an exception for each would be slow.
  if (pinned === failure('ENOENT')) {
    if (!rules.writableTopOf(file)) reporter?.noteMissing(request, file);
    return pinned;
  }
  let stats = fs.fstatSync(check(pinned));
  const isThroughDescriptor = stats.isSymbolicLink();
  if (isThroughDescriptor) {
    sys.close(pinned);
    if (flags & O_CREAT && flags & O_EXCL) fail('EEXIST');
    pinned = check(flags & O_NOFOLLOW ? failure('ELOOP') : view.pinThrough(file));
    stats = fs.fstatSync(pinned);
    file = pathOfDescriptor('self', pinned);
  }

  return withDescriptor(pinned, () => {
    if (flags & O_CREAT && flags & O_EXCL) fail('EEXIST');
    if (mustBeFolder && !stats.isDirectory()) fail('ENOTDIR');
    // The broker has more rights over the sandbox's processes than they have over each other.
    if (file.startsWith('/proc/') && flags & O_RDWR) fail('EACCES');
    if (isThroughDescriptor && !isNameless(file)) fail('EACCES');
    rules.checkRead(isThroughDescriptor ? file.replace(/ \(deleted\)$/, '') : file, stats);
    const reopen = (more: number): number => {
      const rest = (flags & ~(O_CREAT | O_EXCL | O_NOFOLLOW)) | O_NOCTTY | O_CLOEXEC;
      return check(sys.open(cString(`/proc/self/fd/${pinned}`), rest | more, 0));
    };
    // Only a pipe that has a name makes its reader wait for a writer.
    const waits = stats.isFIFO() && !(flags & (O_NONBLOCK | O_RDWR)) && !file.startsWith('pipe:');
    return waits ? { pipe: reopen(O_NONBLOCK) } : reopen(0);
  });
}

/** `/dev/tty` is the terminal of whoever opens it, so the broker has to open the caller's by its name. */
function terminalOf({ thread }: Request): string {
  const stat = fs.readFileSync(`/proc/${thread}/stat`, 'latin1');
  const device = Number(stat.slice(stat.lastIndexOf(')')).split(' ')[5]);
  if (((device >> 8) & 0xfff) !== PSEUDO_TERMINAL_MAJOR) fail('ENXIO');
  return `/dev/pts/${(device & 0xff) | ((device >> 12) & 0xfff00)}`;
}
