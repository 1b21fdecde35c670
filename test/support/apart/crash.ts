import fs from 'node:fs';
import path from 'node:path';
import type { Host } from '../host.ts';
import { scratch } from '../scratch.ts';

/** Copies the chats as a crash would leave them. The locks are left out, because their process lives. */
export function chatsAsCrashed(host: Host) {
  const copy = scratch();
  const filter = (file: string) => path.basename(file) !== 'locks.v1';
  fs.cpSync(host.chats, copy, { recursive: true, filter });
  return copy;
}
