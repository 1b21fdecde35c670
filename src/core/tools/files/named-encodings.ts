// An encoding that a call has named for a file holds for the rest of the chat: for later reads and
// searches, for edits, and for links. The chat's log is the only record of it.
import { isAscii } from 'node:buffer';
import { isInside } from '../../../base/folders.ts';
import type { JsonObject } from '../../../base/json.ts';
import { callsIn, type ChatEvent } from '../../chat/events.ts';
import { decodeStrictly, markedEncoding, standardEncoding } from './decode.ts';
import { locate, type Workspace } from './workspace.ts';

const NAMING_TOOLS = ['read_file', 'search_files'];

interface Naming {
  /** The file that was read, or a folder that was searched. */
  real: string;
  encoding: string;
}

export class NamedEncodings {
  /** `namings` has the latest first. */
  constructor(private readonly namings: readonly Naming[] = []) {}

  static async in(events: readonly ChatEvent[], workspace: Workspace): Promise<NamedEncodings> {
    const namings: Naming[] = [];
    for (const { path = '.', encoding: name } of namingArguments(events)) {
      const encoding = typeof name === 'string' && standardEncoding(name);
      if (!encoding || typeof path !== 'string') continue;
      const places = await locate(workspace, path).catch(() => []);
      namings.unshift(...places.map(({ real }) => ({ real, encoding })));
    }
    return new NamedEncodings(namings);
  }

  all(): string[] {
    return this.namings.map(({ encoding }) => encoding);
  }

  /** Returns the encodings to try for a file that is not UTF-8. */
  candidatesFor(file: string): string[] {
    const covering = this.namings.filter(({ real }) => isInside(real, file));
    return [...new Set(covering.map(({ encoding }) => encoding))];
  }

  /** Returns the encoding in which the model reads these bytes, unless the editor decides that. */
  encodingOf(file: string, bytes: Buffer): string | undefined {
    if (markedEncoding(bytes)) return undefined;
    const fits = (encoding: string): boolean => decodeStrictly(bytes, encoding) !== undefined;
    if (bytes.includes(0))
      return this.candidatesFor(file).find((name) => name.startsWith('utf-16') && fits(name));
    if (!fits('utf-8')) return this.candidatesFor(file).find(fits);
    if (!isAscii(bytes)) return 'utf-8';
    // ASCII fits every encoding, so one that was named for a whole folder says nothing about it.
    const own = this.namings.find(({ real }) => real === file)?.encoding;
    return own?.startsWith('utf-16') ? undefined : own;
  }
}

/** Returns the arguments of each call that ran with an encoding, as the user approved them. */
function namingArguments(events: readonly ChatEvent[]): JsonObject[] {
  const pending = new Map<string, JsonObject>();
  const ran: JsonObject[] = [];
  for (const event of events) {
    for (const { id, name, args } of callsIn(event))
      if (NAMING_TOOLS.includes(name)) pending.set(id, args);
    if (event.type === 'decision' && event.args && pending.has(event.call))
      pending.set(event.call, event.args);
    const args = event.type === 'result' && event.outcome === 'ok' && pending.get(event.call);
    if (args && args.encoding) ran.push(args);
  }
  return ran;
}
