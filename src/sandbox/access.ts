import * as z from 'zod/mini';
import { issueMessage } from '../base/errors/zod-issues.ts';
import { matchesHost, parsePattern, type HostRules } from './network/hosts.ts';
import { phrase, type Words } from '../base/l10n/phrase.ts';

const paths = z.array(z.string());

export const networkShape = z.union(
  [
    z.boolean(),
    z.literal('ask'),
    z.array(
      z
        .string()
        .check(
          z.refine(
            (text) => parsePattern(text) !== undefined,
            issueMessage(
              phrase('expected a host, such as "*.example.com" or "localhost:5432", with no path'),
            ),
          ),
        ),
    ),
  ],
  issueMessage(phrase('expected true, false, "ask" or a list of hosts')),
);

/** What a stdio server may reach. This is also a stored format, because a grant includes it. */
export const accessShape = z.strictObject({
  confined: z._default(z.boolean(), true),
  workspace: z._default(z.enum(['write', 'read', 'none']), 'write'),
  network: z._default(networkShape, 'ask'),
  git: z._default(z.boolean(), false),
  read: z._default(paths, []),
  write: z._default(paths, []),
});

export type Access = z.infer<typeof accessShape>;

/** The parts of an access that the user has added, or has taken away. This is a stored format too. */
export const accessChangeShape = z.partial(
  z.object({
    confined: z.boolean(),
    workspace: z.enum(['write', 'read', 'none']),
    network: networkShape,
    git: z.boolean(),
    read: paths,
    write: paths,
  }),
);

export type AccessChange = z.infer<typeof accessChangeShape>;

export const DEFAULT_ACCESS = accessShape.parse({});

/** VS Code's own `sandbox` key. */
export const sandboxShape = z.object({
  filesystem: z.optional(
    z.partial(z.object({ allowWrite: paths, denyRead: paths, denyWrite: paths })),
  ),
  network: z.optional(z.partial(z.object({ allowedDomains: paths, deniedDomains: paths }))),
});

export type SandboxKey = z.infer<typeof sandboxShape>;

/** The limits that VS Code's `sandbox` keys set on top of `Access`. They never add access. */
export interface Restrictions {
  hidden: string[];
  readOnly: string[];
  /** When present, the only places within the roots that can be written. */
  writable: string[] | undefined;
  /** When present, the only hosts that can be reached. */
  allowedHosts: string[] | undefined;
  deniedHosts: string[];
  /** A sentence for each restriction that cannot be enforced. */
  unenforced: Words[];
}

/** `shared` is the file's top-level `sandbox` key, of which only the denials apply. */
export function restrictionsOf(
  enabled: boolean,
  own: SandboxKey,
  shared: SandboxKey,
  resolve: (path: string) => string,
): Restrictions {
  const unenforced: Words[] = [];
  const deniedPaths = (key: 'denyRead' | 'denyWrite'): string[] =>
    [own, shared]
      .flatMap(({ filesystem }) => filesystem?.[key] ?? [])
      .flatMap((written) => {
        const path = resolve(written.replace(/\/\*\*$/, ''));
        // The folder's own name may have these characters too.
        if (!/[*?]/.test(path.replace(resolve('.'), ''))) return [path];
        unenforced.push(
          phrase('The pattern {written} in its "{key}" is not enforced. Name the paths instead.', {
            written,
            key,
          }),
        );
        return [];
      });
  const [hidden, readOnly] = [deniedPaths('denyRead'), deniedPaths('denyWrite')];
  const { allowWrite = enabled ? [] : undefined } = own.filesystem ?? {};
  const { allowedDomains = enabled ? [] : undefined } = own.network ?? {};
  const hosts = (written: string[]): string[] =>
    written.filter((host) => {
      if (!parsePattern(host))
        unenforced.push(phrase('{host} in its domains is not a host, and is ignored.', { host }));
      return parsePattern(host);
    });
  return {
    hidden,
    readOnly,
    writable: allowWrite?.map(resolve),
    allowedHosts: allowedDomains && hosts(allowedDomains),
    deniedHosts: hosts([own, shared].flatMap(({ network }) => network?.deniedDomains ?? [])),
    unenforced,
  };
}

/** Joins a server's access and its restrictions into what the sandbox enforces. */
export function networkOf(
  { network }: Access,
  { allowedHosts, deniedHosts: denied }: Pick<Restrictions, 'allowedHosts' | 'deniedHosts'>,
): boolean | HostRules {
  const lists = [network, allowedHosts].filter((list) => Array.isArray(list));
  if (!network || lists.some((list) => list.length === 0)) return false;
  if (network === true && lists.length + denied.length === 0) return true;
  return { lists, denied, ask: network === 'ask' };
}

/** Applies only the parts of `asked` that reduce `base`, for a source that may not grant access. */
export function restrictAccess(base: Access, asked: Access): Access {
  const workspace = (['none', 'read'] as const).find((level) =>
    [base, asked].some((access) => access.workspace === level),
  );
  return {
    ...base,
    workspace: workspace ?? 'write',
    network: narrower(base.network, asked.network),
  };
}

/** "ask" counts as narrower than a list, because it allows nothing without the user. */
function narrower(a: Access['network'], b: Access['network']): Access['network'] {
  if (a === true || b === false) return b;
  if (b === true || a === false || a === 'ask') return a;
  if (b === 'ask') return b;
  const within = (list: string[], other: string[]): string[] =>
    list.filter((text) =>
      other.some((wide) => matchesHost(wide, parsePattern(text) ?? { host: '' })),
    );
  return [...new Set([...within(a, b), ...within(b, a)])];
}
