// Every choice that the user makes is one of these records. This is a stored format: see
// docs/architecture.md before changing it.
import * as z from 'zod/mini';
import { isJsonObject, type JsonObject } from '../../base/json.ts';
import { accessChangeShape, accessShape } from '../../sandbox/access.ts';

/** A permission holds in one workspace, and perhaps only in one of its chats. */
const inWorkspace = z.object({ workspace: z.string(), chat: z.optional(z.string()) });
/** A restriction holds wherever its folder is open, since adding a folder makes a new workspace. */
const withFolder = z.object({ folder: z.string() });
const everywhere = z.literal('everywhere');

/** `at` puts the records in order, and `server` is the subject. */
const record = z.object({ id: z.string(), at: z.number(), server: z.string() });

/** `fingerprint` is that of the definition for which the permission was given. */
const permissionRecord = z.extend(record, { scope: inWorkspace, fingerprint: z.string() });

/** A grant that was made in read-only mode covers only the commands of that mode. */
const readOnly = z.optional(z.literal(true));

/** A permission only ever adds to what a server may do, so revoking one never widens. */
const permission = z.discriminatedUnion('type', [
  /** `pins` has the digest of each tool that is covered. With `all`, they were all that it had. */
  z.extend(permissionRecord, {
    type: z.literal('tools'),
    pins: z.record(z.string(), z.string()),
    all: z.optional(z.boolean()),
  }),
  /** This lets the commands that begin with these words run. */
  z.extend(permissionRecord, { type: z.literal('command'), prefix: z.string(), readOnly }),
  /** This lets every confined command run, and every edit that such a command could make. */
  z.extend(permissionRecord, { type: z.literal('confined'), readOnly }),
  z.extend(permissionRecord, { type: z.literal('host'), host: z.string() }),
  /** The flow check does not ask about what goes to this address, host or part of the server. */
  z.extend(permissionRecord, { type: z.literal('destination'), destination: z.string() }),
  /** `declared` is the access that the entry gave at the time. */
  z.extend(permissionRecord, {
    type: z.literal('access'),
    added: accessChangeShape,
    declared: z.optional(accessShape),
  }),
  z.extend(permissionRecord, {
    type: z.literal('sampling'),
    tokens: z.number(),
    perMinute: z.number(),
  }),
  /**
   * These let a workspace's server start, a server start when it cannot be confined, and a server
   * change its tools without review.
   */
  z.extend(permissionRecord, { type: z.enum(['consent', 'unconfined', 'unpinned']) }),
]);

/** A restriction follows a server's name alone, so that no edit of its entry lifts it. */
const restrictionRecord = z.extend(record, { scope: z.union([withFolder, everywhere]) });

const restriction = z.discriminatedUnion('type', [
  z.extend(restrictionRecord, { type: z.literal('limit'), removed: accessChangeShape }),
  z.extend(restrictionRecord, {
    type: z.literal('roots'),
    paths: z.union([z.literal('all'), z.array(z.string())]),
  }),
  /** `off` keeps tools from the model and from apps, and a `favourite` is never searched for. */
  z.extend(restrictionRecord, { type: z.enum(['off', 'favourite']), tools: z.array(z.string()) }),
  z.extend(restrictionRecord, { type: z.literal('stopped') }),
  /** This stands for a record that cannot be read, and may have restricted any server. */
  z.extend(restrictionRecord, { type: z.literal('damaged') }),
]);

/** A server's tools and instructions, as they were first seen or last accepted. */
const pins = z.extend(record, {
  type: z.literal('pins'),
  scope: z.union([inWorkspace, everywhere]),
  // The definitions are checked where they are, since a shape would copy each of them.
  definitions: z.custom<(JsonObject & { name: string })[]>(
    (all) =>
      Array.isArray(all) &&
      all.every((each) => isJsonObject(each) && typeof each.name === 'string'),
  ),
});

/** Most records are pins, and every shape that is tried in vain costs time as a window opens. */
export const choiceShape = z.union([pins, permission, restriction]);

export type Choice = z.infer<typeof choiceShape>;
export type Permission = z.infer<typeof permission>;
export type Restriction = z.infer<typeof restriction>;
export type ChoiceOf<Type extends Choice['type']> = Choice & { type: Type };

/** Whom a permission is for: a server as its entry is now, or the built-in tools. */
export type Holder = Pick<Permission, 'server' | 'fingerprint'>;

/** Where a question is asked. `folders` are those that are or were in the workspace. */
export interface Place {
  workspace: string;
  folders: readonly string[];
  chat?: string;
}

export function holdsIn(place: Place, { scope }: Choice): boolean {
  if (scope === 'everywhere') return true;
  if ('folder' in scope) return place.folders.includes(scope.folder);
  return scope.workspace === place.workspace && [undefined, place.chat].includes(scope.chat);
}

export function isPermission(choice: Choice): choice is Permission {
  return 'fingerprint' in choice;
}

/** Returns a server's records of one type, whatever definition they were made for. */
export function choicesOf<Type extends Choice['type']>(
  choices: readonly Choice[],
  type: Type,
  server: string,
): ChoiceOf<Type>[] {
  return choices.filter(
    (choice): choice is ChoiceOf<Type> => choice.type === type && choice.server === server,
  );
}

export function permissionsOf<Type extends Permission['type']>(
  choices: readonly Choice[],
  type: Type,
  { server, fingerprint }: Holder,
): ChoiceOf<Type>[] {
  return choicesOf(choices, type, server).filter(
    (choice: Choice) => isPermission(choice) && choice.fingerprint === fingerprint,
  );
}
