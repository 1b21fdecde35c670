// Answers bind(2) for a Unix socket, which creates a file.
import path from 'node:path';
import type { Context } from './context.ts';
import { cString, decodePath, lstat } from '../linux/file-names.ts';
import { AT_FDCWD, fail, O_PATH, sys, withDescriptor } from '../linux/libc.ts';
import { writablePlace, type Place } from './locator.ts';
import type { Request } from '../linux/request.ts';
import { openExactly } from '../linux/view.ts';

const AF_UNIX = 1;
const MAX_SOCKET_ADDRESS = 110;

export function socketPathOf(request: Request, context: Context): Place {
  const length = request.int(2);
  if (length <= 2 || length > MAX_SOCKET_ADDRESS) return undefined;
  const address = request.bytes(1, length);
  const end = address.indexOf(0, 2);
  if (address.readUInt16LE() !== AF_UNIX || end === 2) return undefined;
  const written = decodePath(address.subarray(2, end < 0 ? length : end));
  const file = writablePlace(request, context, { folder: AT_FDCWD, written, follow: false });
  return file !== undefined && lstat(file) ? fail('EADDRINUSE') : file;
}

/** The address goes through a descriptor of the folder, because the whole path may be too long for one. */
export function bindSocket(request: Request, file: string): number {
  request.adoptUmask();
  const borrow = (owner: number): number => sys.pidfdGetfd(owner, request.int(0));
  const socket = withDescriptor(sys.pidfdOpen(Number(request.status('Tgid'))), borrow);
  return withDescriptor(socket, () =>
    withDescriptor(openExactly(path.dirname(file), O_PATH), (folder) => {
      const name = cString(`/proc/self/fd/${folder}/${path.basename(file)}`);
      const address = Buffer.concat([Buffer.from([AF_UNIX, 0]), name]);
      return sys.bind(socket, address, address.length);
    }),
  );
}
