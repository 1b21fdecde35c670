// Reads what a path holds now, without blocking the extension host for long.
import type { Stats } from 'node:fs';
import { realPath } from '../../base/real-paths.ts';
import { TimeSlices } from '../../base/time-slices.ts';
import {
  describeBytes,
  MAX_PACKED_BYTES,
  readLarge,
  readSmall,
} from '../../sandbox/journal/copies.ts';
import { lstatBelowNoLink, versionAt } from '../../sandbox/journal/epoch.ts';
import { withoutCopy, type FileVersion, type Version } from '../../sandbox/journal/version.ts';

/** Returns an lstat to which `a` is also absent where the disk ignores case and holds `A`. */
export function exactLstat(): (file: string) => Stats | undefined {
  const lstat = lstatBelowNoLink();
  return (file) => {
    const stats = lstat(file);
    const real = (stats && !stats.isSymbolicLink() && realPath(file)) || file;
    return real !== file && real.toLowerCase() === file.toLowerCase() ? undefined : stats;
  };
}

export function readVersion(file: string): Promise<Version | undefined> {
  return versionOf(file, exactLstat()(file));
}

export async function versionOf(
  file: string,
  stats: Stats | undefined,
): Promise<Version | undefined> {
  try {
    return await versionAt(file, stats, (found) => describeFile(file, found));
  } catch {
    return stats && withoutCopy('unreadable', stats);
  }
}

export async function describeFile(file: string, stats: Stats): Promise<FileVersion> {
  if (stats.size <= MAX_PACKED_BYTES) return describeBytes(readSmall(file, stats.size), stats);
  const reading = readLarge(file, stats);
  const slices = new TimeSlices();
  for (;;) {
    const { done, value } = reading.next();
    if (done) return value;
    if (slices.over) await slices.pause();
  }
}
