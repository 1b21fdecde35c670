// The file system as the sandbox sees it. The broker resolves each path here by itself, so that it
// judges and uses one and the same path, whatever the caller does in the meantime.
import fs from 'node:fs';
import path from 'node:path';
import { cString, decodePath } from '../../journal/file-names.ts';
import { AT_FDCWD, check, fail, failure, O_CLOEXEC, O_PATH, sys, withDescriptor } from './libc.ts';
import type { Request } from './request.ts';

const { O_CREAT, O_DIRECTORY, O_NOFOLLOW } = fs.constants;
const [NO_SYMLINKS, IN_ROOT] = [0x04, 0x10];
const MAX_LINKS = 40;
const DESCRIPTOR = /^\/proc\/\d+\/(task\/\d+\/)?(fd\/\d+|exe)$/;
const EMPTY = Buffer.alloc(1);

const how = Buffer.alloc(24);
const linkText = Buffer.alloc(4096);

/** Opens a path that must have no link in it. Returns the descriptor, or the negative error number. */
export function openExactly(file: string, flags: number, mode = 0, root = AT_FDCWD): number {
  how.writeUInt32LE(flags | O_CLOEXEC);
  how.writeUInt32LE(flags & O_CREAT ? mode & 0o7777 : 0, 8);
  how.writeUInt32LE(root === AT_FDCWD ? NO_SYMLINKS : NO_SYMLINKS | IN_ROOT, 16);
  return sys.openat2(root, cString(file), how);
}

/** Returns the path of a thread's open file or working directory, or a text such as `pipe:[12]`. */
export function pathOfDescriptor(thread: number | 'self', fd: number): string {
  const link = cString(`/proc/${thread}/${fd === AT_FDCWD ? 'cwd' : `fd/${fd}`}`);
  const length = sys.readlinkat(AT_FDCWD, link, linkText, linkText.length);
  if (length === failure('ENOENT')) fail('EBADF');
  return decodePath(linkText.subarray(0, check(length)));
}

/** Whether a descriptor's path is that of a pipe, a socket or a deleted file. */
export function isNameless(descriptorPath: string): boolean {
  return !descriptorPath.startsWith('/') || descriptorPath.endsWith(' (deleted)');
}

export class View {
  /** A descriptor of the sandbox's root folder. */
  private readonly root: number;

  constructor(thread: number) {
    this.root = check(sys.open(cString(`/proc/${thread}/root`), O_PATH | O_CLOEXEC, 0));
  }

  open(file: string, flags: number, mode = 0): number {
    return openExactly(file, flags, mode, this.root);
  }

  /** Returns a descriptor that stands for the entry itself, and can neither read nor write. */
  pin(file: string): number {
    return this.open(file, O_PATH | O_NOFOLLOW);
  }

  /**
   * Returns the absolute path with no links, of which the last name need not exist. It ends in a link
   * only if `follow` is false, or for an entry of `/proc/…/fd` that leads to a nameless file.
   */
  resolve(request: Request, folder: number, written: string, follow: boolean): string {
    if (written === '') fail('ENOENT');
    const base = written.startsWith('/') ? '' : pathOfDescriptor(request.thread, folder);
    if (base && !base.startsWith('/')) fail('ENOTDIR');
    const names = namesOf(`${base}/${written}`);
    const plain = `/${names.join('/')}`;
    const isPlain = !names.includes('..') && !this.hasLink(follow ? plain : path.dirname(plain));
    return isPlain ? plain : this.walk(request, names, follow);
  }

  /** Pins the nameless file that an entry of `/proc/…/fd` leads to. */
  pinThrough(link: string): number {
    if (!DESCRIPTOR.test(link)) fail('ELOOP');
    return withDescriptor(this.open(path.dirname(link), O_PATH | O_DIRECTORY), (folder) =>
      sys.open(cString(`/proc/self/fd/${folder}/${path.basename(link)}`), O_PATH | O_CLOEXEC, 0),
    );
  }

  private hasLink(file: string): boolean {
    const fd = this.open(file, O_PATH);
    if (fd === failure('ELOOP')) return true;
    if (fd !== failure('ENOENT')) sys.close(check(fd));
    return false;
  }

  private walk(request: Request, names: string[], follow: boolean): string {
    let current = '/';
    let links = 0;
    for (let name = names.shift(); name !== undefined; name = names.shift()) {
      // Only a folder has a parent to go back to.
      if (name === '..') sys.close(check(this.pin(`${current}/..`)));
      const next = path.join(current, name);
      const isLast = names.length === 0;
      const target = isLast && !follow ? undefined : this.targetOf(request, next, isLast);
      if (target === undefined || (isLast && DESCRIPTOR.test(next) && isNameless(target))) {
        current = next;
        continue;
      }
      if (++links > MAX_LINKS) fail('ELOOP');
      if (target.startsWith('/')) current = '/';
      names.unshift(...namesOf(target));
    }
    return current;
  }

  private targetOf(request: Request, file: string, mayBeMissing: boolean): string | undefined {
    if (file === '/proc/self') return request.status('NStgid');
    if (file === '/proc/thread-self')
      return `${request.status('NStgid')}/task/${request.status('NSpid')}`;
    const pinned = this.pin(file);
    if (mayBeMissing && pinned === failure('ENOENT')) return undefined;
    const length = withDescriptor(pinned, (fd) =>
      sys.readlinkat(fd, EMPTY, linkText, linkText.length),
    );
    return length < 0 ? undefined : decodePath(linkText.subarray(0, length));
  }
}

function namesOf(file: string): string[] {
  return file.split('/').filter((name) => name !== '' && name !== '.');
}
