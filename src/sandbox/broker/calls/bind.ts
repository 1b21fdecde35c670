// Answers bind(2) for a Unix socket, which creates a file.
import path from 'node:path';
import { cString, decodePath, lstat } from '../../journal/file-names.ts';
import { AT_FDCWD, check, fail, sys } from '../linux/libc.ts';
import type { Reply } from '../linux/listener.ts';
import type { Request } from '../linux/request.ts';
import { pathOfDescriptor } from '../linux/view.ts';
import type { Context } from './context.ts';
import { writablePlace } from './locator.ts';

const AF_UNIX = 1;
const MAX_SOCKET_ADDRESS = 110;

export function answerBind(request: Request, context: Context): Reply {
  const written = socketPathOf(request);
  const file =
    written && writablePlace(request, context, { folder: AT_FDCWD, written, follow: false });
  if (!written || !file) return 'native';
  if (lstat(file)) fail('EADDRINUSE');

  // A program can ask for its socket's address, so that stays as it was written unless it has a link.
  const cwd = path.isAbsolute(written) ? '/' : pathOfDescriptor(request.thread, AT_FDCWD);
  const isDirect = path.join(cwd, written) === file && !written.includes('..');
  const [folder, name] = isDirect ? [cwd, written] : [path.dirname(file), path.basename(file)];
  const address = Buffer.concat([Buffer.from([AF_UNIX, 0]), cString(name)]);
  const bind = (socket: number): number => {
    check(sys.chdir(cString(folder)));
    return sys.bind(socket, address, Math.min(address.length, MAX_SOCKET_ADDRESS));
  };
  request.adoptUmask();
  request.borrow(0, (socket) =>
    context.exclusively(() => context.operations.makeSpecial(file, () => bind(socket))),
  );
  return 0;
}

/** Returns an empty text for an address that is no file. */
function socketPathOf(request: Request): string {
  const length = request.int(2);
  if (length <= 2 || length > MAX_SOCKET_ADDRESS) return '';
  const address = request.bytes(1, length);
  const end = address.indexOf(0, 2);
  return address.readUInt16LE() === AF_UNIX
    ? decodePath(address.subarray(2, end < 0 ? length : end))
    : '';
}
