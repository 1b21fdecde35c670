// Digests what git's index has staged, without the file times that every `git status` may refresh.
// The layout is that of gitformat-index(5).
import { createHash } from 'node:crypto';

const HEADER = 12;
/** These are offsets in an entry of a repository that uses SHA-1. */
const [MODE, OBJECT, FLAGS, NAME] = [24, 40, 60, 62];
const EXTENDED = 0x4000;
const NAME_LENGTH = 0xfff;

/** Returns undefined for any other file, and for an index whose layout differs. */
export function stagedDigestOf(bytes: Buffer): string | undefined {
  if (bytes.length < HEADER || bytes.toString('latin1', 0, 4) !== 'DIRC') return undefined;
  const [version, count] = [bytes.readUInt32BE(4), bytes.readUInt32BE(8)];
  const kept = Buffer.from(bytes);
  let at = HEADER;
  for (let entry = 0; entry < count; entry++) {
    if (at + NAME > bytes.length) return undefined;
    const flags = bytes.readUInt16BE(at + FLAGS);
    const name = at + NAME + (flags & EXTENDED ? 2 : 0);
    // In version 4 a name begins with a number, whose first byte can be zero.
    const end = bytes.indexOf(0, name + 1);
    if (end < 0 || (version < 4 && Math.min(end - name, NAME_LENGTH) !== (flags & NAME_LENGTH)))
      return undefined;
    kept.fill(0, at, at + MODE).fill(0, at + MODE + 4, at + OBJECT);
    at = version < 4 ? at + ((end - at + 8) & ~7) : end + 1;
  }
  return createHash('sha256').update(kept.subarray(0, at)).digest('hex');
}
