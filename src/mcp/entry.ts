// One server's entry, as this host and others write it.
import * as z from 'zod';
import { accessShape, sandboxShape } from './access.ts';

const scalar = z
  .union([z.string(), z.number(), z.boolean()], 'expected a string')
  .transform(String);
const word = z.string().trim().optional();

/** A null value is left out. */
const dictionary = z
  .record(z.string(), scalar.nullable())
  .nullish()
  .transform((values) =>
    Object.fromEntries(
      Object.entries(values ?? {}).flatMap(([key, value]) =>
        value === null ? [] : [[key.trim(), value] as const],
      ),
    ),
  );

const oauth = z.object({
  clientId: word,
  clientSecret: word,
  clientMetadataUrl: word,
  scopes: z
    .union([z.string(), z.array(z.string()).transform((scopes) => scopes.join(' '))])
    .optional(),
  callbackPort: z.coerce.number().int().min(0).max(65_535).optional(),
});

/** Cursor's spelling of `oauth`. */
const auth = z
  .object({ CLIENT_ID: z.string(), CLIENT_SECRET: word, scopes: oauth.shape.scopes })
  .transform(({ CLIENT_ID, CLIENT_SECRET, scopes }): z.infer<typeof oauth> => ({
    clientId: CLIENT_ID,
    clientSecret: CLIENT_SECRET,
    scopes,
  }));

// Other hosts' keys, such as `autoApprove`, are dropped here: an entry grants nothing.
const entryShape = z
  .object({
    type: word,
    transportType: word,
    command: word,
    args: z.array(scalar).nullish(),
    env: dictionary,
    envFile: word,
    cwd: word.nullable(),
    url: word,
    headers: dictionary,
    oauth: oauth.optional(),
    auth: auth.optional().catch(undefined),
    access: z.preprocess(
      (value) => (value === 'unconfined' ? { confined: false } : (value ?? {})),
      accessShape,
    ),
    sandboxEnabled: z.boolean().default(false),
    sandbox: sandboxShape.default({}),
    pin: z.boolean().default(true),
    disabled: z.boolean().default(false),
    timeout: z.coerce.number().positive().max(86_400, 'expected seconds, up to 86400').default(120),
  })
  .transform(({ transportType, auth, ...entry }) => ({
    ...entry,
    type: (entry.type ?? transportType)?.toLowerCase(),
    args: entry.args ?? [],
    oauth: entry.oauth ?? auth,
  }));

export type Entry = z.infer<typeof entryShape>;

export function parseEntry(value: unknown): Entry {
  const parsed = entryShape.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new Error(
    parsed.error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; '),
  );
}
