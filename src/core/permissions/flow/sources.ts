// Says of one result or attachment who may have written it, and who may read it.
import type { JsonObject } from '../../../base/json.ts';
import { splitName } from '../../../base/secret-names.ts';
import { BUILT_IN_SERVER } from '../../../mcp/config/server-config.ts';
import { textOf, type Attachment, type EventOf } from '../../chat/events.ts';
import type { Origin } from '../../chat/reasons.ts';
import type { Address } from './addresses.ts';
import { commandLineOf } from './command-line.ts';
import { outgoingOf } from './outgoing.ts';
import { hasProse } from './sentences.ts';
import { plainText } from './text-index.ts';

export interface Source {
  origin: Origin;
  /** Anyone may have written what comes from `outside`. A `model` source is a call's arguments. */
  from: 'workspace' | 'outside' | 'model';
  isPrivate: boolean;
  server: string;
  place: string;
  args: JsonObject;
  /** The pages that this text is, if it is any. */
  pages: Address[];
  /** Which of its links can be followed. No link can be if the model may have had it put together. */
  links: 'all' | 'fields' | 'none';
  /** Whether these are the arguments with which a stranger's text was fetched, such as its sender. */
  isLookUp?: boolean;
  /** Whether instructions have brought it in. Unlike an attachment, the user may not have chosen it. */
  isImported?: boolean;
}

export interface MadeCall {
  server: string;
  tool: string;
  args: JsonObject;
}

const FILE_READERS = ['read_file', 'search_files', 'read_skill'];
const NOWHERE = { server: '', place: '', args: {}, pages: [] };

export function attachmentSource({ kind, label }: Attachment, message: number): Source {
  const common = { ...NOWHERE, origin: { message, file: label }, isPrivate: kind !== 'prompt' };
  return kind === 'resource' || kind === 'prompt'
    ? { ...common, from: 'outside', links: 'fields' }
    : { ...common, from: 'workspace', links: 'all' };
}

export function importSource(file: string, message: number): Source {
  const origin = { message, file };
  return { ...NOWHERE, origin, from: 'workspace', isPrivate: true, links: 'all', isImported: true };
}

/** Whether the user has put this text into the chat. */
export function isAttached({ origin, isImported }: Source): boolean {
  return origin.message !== undefined && !isImported;
}

export function resultSource(made: MadeCall, result: EventOf<'result'>): Source {
  return made.server === BUILT_IN_SERVER ? builtInSource(made, result) : serverSource(made, result);
}

function builtInSource({ server, tool, args }: MadeCall, result: EventOf<'result'>): Source {
  const origin = {
    call: result.call,
    ...(tool === 'read_file' ? { file: String(args.path) } : { tool }),
  };
  const common = { ...NOWHERE, server, origin, isPrivate: true };
  // Of the built-in tools, only the one that reads a server's skill has labels.
  if (result.labels?.integrity === 'untrusted')
    return { ...common, from: 'outside', isPrivate: false, links: 'fields' };
  const line = tool === 'run_command' ? commandLineOf(String(args.command)) : undefined;
  if (!hasReachedOut(result) || line?.kind === 'packages' || isLocalData(result))
    return { ...common, from: 'workspace', links: FILE_READERS.includes(tool) ? 'all' : 'none' };
  return line?.printsPage && line.links.length > 0
    ? { ...common, from: 'outside', links: 'all', pages: line.links, isPrivate: false }
    : { ...common, from: 'outside', links: 'none' };
}

function serverSource({ server, tool, args }: MadeCall, result: EventOf<'result'>): Source {
  const { integrity, confidentiality } = result.labels ?? {};
  const { effect, place, pages, values } = outgoingOf(tool, args);
  const isChange = effect === 'changes';
  // A server's "created as number 8" is nobody's text, unless it has sentences that the call had not.
  const added = (): string =>
    values
      .slice(0, 20)
      .reduce((rest, { text }) => rest.replaceAll(text, ''), plainText(textOf(result.parts)));
  const isOutside =
    (integrity ? integrity === 'untrusted' : hasReachedOut(result)) &&
    (!isChange || hasProse(added()));
  const isPublic = pages.length > 0 || isChange || splitName(tool).includes('web');
  const hasFields = !isChange && (isOutside || effect === 'reads');
  return {
    origin: { call: result.call, tool },
    from: isOutside ? 'outside' : 'workspace',
    isPrivate: confidentiality ? confidentiality === 'private' : !isPublic,
    server,
    place,
    args,
    pages,
    links: pages.length > 0 ? 'all' : hasFields ? 'fields' : 'none',
  };
}

function hasReachedOut({ hosts = [], unrecorded }: EventOf<'result'>): boolean {
  return unrecorded !== undefined || hosts.some(({ outcome }) => outcome === 'contacted');
}

/** Whether this is an answer of the user's own machine, such as an API's, with no sentence in it. */
function isLocalData({ hosts = [], unrecorded, parts }: EventOf<'result'>): boolean {
  const isLocal = !unrecorded && hosts.every(({ host }) => host.startsWith('localhost:'));
  return isLocal && !hasProse(plainText(textOf(parts)));
}
