// Copies a file before the sandbox changes it, within the user's limits.
import fs, { type Stats } from 'node:fs';
import { describeBytes, MAX_PACKED_BYTES, readSmall, type Copies } from '../../journal/copies.ts';
import type { EpochStart, Loss } from '../../journal/protocol.ts';
import type { FileVersion, Gap } from '../../journal/version.ts';
import { inspect } from './writers.ts';

/** Copies leave this share of the disk free, or this many bytes if that is less. */
const RESERVE = { share: 0.05, bytes: 2 ** 30 };

/** The system call has changed nothing, and is tried again if the user allows the loss. */
export class CannotCopy extends Error implements Loss {
  constructor(
    readonly file: string,
    readonly gap: Gap,
  ) {
    super(gap);
  }
}

/** Takes the copy's size off `limits.room`. `isLeaving` means that the file is about to lose its name. */
export function copyOriginal(
  file: string,
  stats: Stats,
  copies: Copies,
  limits: NonNullable<EpochStart['limits']>,
  isLeaving: boolean,
): FileVersion {
  const { size } = stats;
  if (size > limits.maxFileBytes) throw new CannotCopy(file, 'large');
  if (size > limits.room) throw new CannotCopy(file, 'full');
  try {
    const version =
      size > MAX_PACKED_BYTES
        ? copyLarge(file, stats, copies, isLeaving)
        : pack(file, stats, copies);
    limits.room -= size;
    return version;
  } catch (error) {
    const isUnreadable = (error as NodeJS.ErrnoException).code === 'EACCES';
    throw new CannotCopy(file, isUnreadable ? 'unreadable' : 'full');
  }
}

function pack(file: string, stats: Stats, copies: Copies): FileVersion {
  const bytes = readSmall(file, stats.size);
  return copies.addBytes(describeBytes(bytes, stats), bytes);
}

function copyLarge(file: string, stats: Stats, copies: Copies, isLeaving: boolean): FileVersion {
  try {
    if (isLeaving && stats.nlink === 1 && inspect(file).isOpen === false)
      return copies.addFile(file, stats, 'link');
  } catch {
    // The store is on another disk, so the bytes have to be copied after all.
  }
  const { bavail, blocks, bsize } = fs.statfsSync(copies.folder);
  const reserve = Math.min(RESERVE.share * blocks * bsize, RESERVE.bytes);
  if (stats.size > bavail * bsize - reserve) throw new CannotCopy(file, 'full');
  return copies.addFile(file, stats, 'copy');
}
