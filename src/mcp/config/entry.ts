// One server's entry, as this host and others write it.
import * as z from 'zod/mini';
import { accessShape, networkShape, sandboxShape } from '../../sandbox/access.ts';
import { mapEntries } from '../../base/redact.ts';
import { describeIssues, issueMessage } from '../../base/errors/zod-issues.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

const scalar = z.pipe(
  z.union([z.string(), z.number(), z.boolean()], issueMessage(phrase('expected a string'))),
  z.transform(String),
);
const word = z.optional(z.string().check(z.trim()));

/** A map of strings, from which null values are dropped. */
const dictionary = z.pipe(
  z.optional(z.record(z.string(), z.nullable(scalar))),
  z.transform((values) =>
    Object.fromEntries(
      Object.entries(values ?? {}).flatMap(([key, value]) =>
        value === null ? [] : [[key.trim(), value] as const],
      ),
    ),
  ),
);

export const MODERN_VERSION = '2026-07-28';

export type Protocol = 'legacy' | 'modern';

/** A version of the specification stands for its era. */
const protocol = z.pipe(
  z
    .string()
    .check(
      z.trim(),
      z.toLowerCase(),
      z.regex(
        /^(auto|legacy|modern|\d{4}-\d\d-\d\d)$/,
        issueMessage(phrase('expected "auto", "legacy" or "modern"')),
      ),
    ),
  z.transform((written): Protocol | undefined => {
    if (written === 'auto') return undefined;
    return written === 'legacy' || written < MODERN_VERSION ? 'legacy' : 'modern';
  }),
);

const oauth = z.object({
  clientId: word,
  clientSecret: word,
  clientMetadataUrl: word,
  scopes: z.optional(
    z.union([
      z.string(),
      z.pipe(
        z.array(z.string()),
        z.transform((scopes) => scopes.join(' ')),
      ),
    ]),
  ),
  callbackPort: z.optional(z.coerce.number().check(z.multipleOf(1), z.gte(0), z.lte(65_535))),
  callbackHost: z.optional(z.enum(['127.0.0.1', 'localhost'])),
  assumePkce: z.optional(z.boolean()),
  sendResource: z.optional(z.boolean()),
});

/** Cursor's spelling of `oauth`. */
const auth = z.pipe(
  z.object({ CLIENT_ID: z.string(), CLIENT_SECRET: word, scopes: oauth.shape.scopes }),
  z.transform(({ CLIENT_ID, CLIENT_SECRET, scopes }): z.infer<typeof oauth> => ({
    clientId: CLIENT_ID,
    clientSecret: CLIENT_SECRET,
    scopes,
  })),
);

// Other hosts' keys, such as `autoApprove`, are dropped here: an entry grants nothing.
const entryShape = z.pipe(
  z.object({
    type: word,
    transportType: word,
    command: word,
    args: z.optional(z.array(scalar)),
    env: dictionary,
    envFile: word,
    cwd: word,
    url: word,
    headers: dictionary,
    oauth: z.optional(oauth),
    // This is Copilot's spelling of `oauth.clientId`.
    oauthClientId: word,
    inputs: z.optional(z.unknown()),
    auth: z.catch(z.optional(auth), undefined),
    access: z.prefault(
      z.pipe(
        z.transform((value) => (value === 'unconfined' ? { confined: false } : (value ?? {}))),
        // The default depends on the entry's other keys.
        z.extend(accessShape, { network: z.optional(networkShape) }),
      ),
      {},
    ),
    sandboxEnabled: z._default(z.boolean(), false),
    sandbox: z._default(sandboxShape, {}),
    pin: z._default(z.boolean(), true),
    disabled: z._default(z.boolean(), false),
    timeout: z._default(z.coerce.number().check(z.positive()), 120),
    protocol: z.optional(protocol),
    // Only `watch` is read of VS Code's `dev`, so no other shape of that key makes an entry unusable.
    dev: z.catch(
      z.optional(
        z.object({ watch: z.catch(z.optional(z.union([z.string(), z.array(z.string())])), []) }),
      ),
      undefined,
    ),
  }),
  z.transform(({ transportType, auth, oauthClientId: clientId, dev, ...entry }) => ({
    ...entry,
    type: (entry.type ?? transportType)?.toLowerCase().replace(/^local$/, 'stdio'),
    args: entry.args ?? [],
    oauth: entry.oauth ?? auth ?? (clientId ? { clientId } : undefined),
    hasDev: dev !== undefined,
    watch: [dev?.watch ?? []]
      .flat()
      .map((pattern) => pattern.trim())
      .filter(Boolean),
  })),
);

export type Entry = z.infer<typeof entryShape>;

export function parseEntry(value: unknown): Entry {
  // Programs that write entries put null for a key that is not set.
  const parsed = entryShape.safeParse(mapEntries(value, (key, child) => [key, child ?? undefined]));
  if (parsed.success) return parsed.data;
  throw new WordedError(describeIssues(parsed.error));
}
