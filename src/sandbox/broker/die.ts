import fs from 'node:fs';
import { getSystemErrorName } from 'node:util';
import { messageOf } from '../../base/errors/errors.ts';
import { sys } from './linux/libc.ts';

/** Ends the broker from either thread. `process.exit` would wait for the worker, which never leaves its loop. */
export function die(error: unknown): void {
  const { errno } = error as NodeJS.ErrnoException;
  fs.writeSync(2, `${errno ? getSystemErrorName(errno) : messageOf(error)}\n`);
  sys.exit(1);
}
