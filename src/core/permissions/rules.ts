import { matchesWildcards } from '../../base/wildcards.ts';
import * as z from 'zod';
import { describeIssues, issueMessage } from '../../base/errors/zod-issues.ts';
import { isSimpleCommand } from './command-prefix.ts';
import { withDeadline } from '../../base/deadline.ts';
import { looksLikePath, matchesPath, type PathBases } from './path-conditions.ts';
import { lastResult } from '../../base/memoize.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';

export { matchesWildcards };

const action = z.enum(['allow', 'ask', 'deny']);
export type Action = z.infer<typeof action>;

const expression = z.string().transform((source, context) => {
  try {
    return new RegExp(source);
  } catch {
    context.addIssue(
      issueMessage(
        phrase('{source} is not a regular expression', { source: JSON.stringify(source) }),
      ),
    );
    return z.NEVER;
  }
});

// Unknown keys are errors, because a misspelt `args` would turn a narrow allow into a wide one.
const ruleShape = z.strictObject({
  tool: z
    .string()
    .trim()
    .regex(
      /[/*]/,
      issueMessage(phrase('expected <server>/<tool>, such as "git/*" or "workspace/read_file"')),
    ),
  args: z.record(z.string(), expression).default({}),
  action,
});

export interface Rule extends z.infer<typeof ruleShape> {
  /** The rule as the user wrote it. */
  source: string;
}

export interface Subject {
  server: string;
  tool: string;
  args: Record<string, unknown>;
  /** A built-in tool that reads runs unasked. One that acts is allowed only by its exact name. */
  builtIn: false | 'reads' | 'acts';
  /** Whether the call shows what files hold, so that a rule that restricts all of `read_file` covers it. */
  showsFiles?: boolean;
  /**
   * Returns the folders against which paths in the arguments are resolved. Without this, paths are
   * matched only as they are written.
   */
  bases?: () => PathBases;
}

interface ParsedRules {
  rules: Rule[];
  problems: Words[];
}

/** Every step reads the rules several times, and they seldom change. */
const lastParsed = lastResult<ParsedRules>();

/**
 * Reads `rootbound.rules`. A broken rule fails closed: a broken allow grants nothing, and any
 * other applies to everything that it could have meant.
 */
export function parseRules(setting: unknown): ParsedRules {
  return lastParsed([JSON.stringify(setting)], () => parseEntries(setting));
}

function parseEntries(setting: unknown): ParsedRules {
  const rules: Rule[] = [];
  const problems: Words[] = [];
  const entries: unknown[] = Array.isArray(setting) ? setting : [setting];
  for (const [index, entry] of entries.entries()) {
    const source = JSON.stringify(entry);
    const parsed = ruleShape.safeParse(entry);
    if (parsed.success) {
      rules.push({ ...parsed.data, source });
      continue;
    }
    const salvaged = salvage.parse(entry);
    if (salvaged.action !== 'allow') rules.push({ ...salvaged, args: {}, source });
    const cause = describeIssues(parsed.error);
    const effect = {
      allow: phrase('it allows nothing'),
      ask: phrase('every call to {tool} asks', { tool: salvaged.tool }),
      deny: phrase('every call to {tool} is denied', { tool: salvaged.tool }),
    }[salvaged.action];
    problems.push(
      phrase('Rule {number} in rootbound.rules is broken ({cause}). Until it is fixed, {why}.', {
        number: index + 1,
        cause,
        why: effect,
      }),
    );
  }
  return { rules, problems };
}

const salvage = z
  .object({ tool: ruleShape.shape.tool.catch('*'), action: action.catch('deny') })
  .catch({ tool: '*', action: 'deny' });

/** Returns the rule that counts for a call. Deny beats ask, and ask beats allow. */
export function firstRule(rules: readonly Rule[], subject: Subject): Rule | undefined {
  for (const action of ['deny', 'ask', 'allow'] as const) {
    const rule = rules.find((rule) => rule.action === action && matches(rule, subject));
    if (rule) return rule;
  }
  return undefined;
}

/** Whether the rules deny a tool whatever its arguments. */
export function deniesOutright(rules: readonly Rule[], server: string, tool: string): boolean {
  return rules.some(
    (rule) =>
      rule.action === 'deny' &&
      Object.keys(rule.args).length === 0 &&
      matchesWildcards(rule.tool, `${server}/${tool}`),
  );
}

/**
 * Returns a test of whether a call that goes through many files may read each one. A file is left
 * out if a rule would deny or ask about the same call on that one file, or a call of one of the
 * tools in `alsoAs`. Returns undefined when no rule could leave a file out.
 */
export function pathFilter(
  rules: readonly Rule[],
  call: Subject,
  alsoAs: readonly string[],
): ((path: string) => boolean) | undefined {
  // A rule that matches the call itself is skipped, because the user has already been asked about
  // it.
  const restricting = rules.filter(
    (rule) =>
      rule.action !== 'allow' &&
      ('path' in rule.args || '*' in rule.args || Object.keys(rule.args).length === 0) &&
      [call.tool, ...alsoAs].some((tool) =>
        matchesWildcards(rule.tool, `${call.server}/${tool}`),
      ) &&
      !matches(rule, call),
  );
  if (restricting.length === 0) return undefined;
  return (path) => {
    const subjects = [
      { ...call, args: { ...call.args, path } },
      ...alsoAs.map((tool) => ({ ...call, tool, args: { path } })),
    ];
    return !restricting.some((rule) => subjects.some((subject) => matches(rule, subject)));
  };
}

function matches(rule: Rule, { server, tool, args, builtIn, showsFiles, bases }: Subject): boolean {
  // A broad rule may have been written before these tools existed, and was not meant for them.
  if (builtIn === 'acts' && rule.action === 'allow' && rule.tool.includes('*')) return false;
  const names = (name: string): boolean => matchesWildcards(rule.tool, `${server}/${name}`);
  const conditions = Object.entries(rule.args);
  const grants = rule.action === 'allow';
  if (conditions.length === 0)
    return names(tool) || (!!showsFiles && !grants && names('read_file'));
  if (!names(tool)) return false;
  // The pattern `^npm test` is not meant to allow whatever is chained to that command.
  const { command } = args;
  if (grants && builtIn === 'acts' && typeof command === 'string' && !isSimpleCommand(command))
    return false;
  try {
    return withDeadline(250, () =>
      conditions.every(([name, pattern]) => {
        if (name !== '*' && !Object.hasOwn(args, name)) return false;
        const values = (name === '*' ? Object.keys(args) : [name]).flatMap((key) =>
          [args[key]].flat().map((value) => ({ key, text: asText(value) })),
        );
        const test = ({ key, text }: (typeof values)[number]): boolean => {
          const from = looksLikePath(key, text) ? bases?.() : undefined;
          return from ? matchesPath(pattern, text, from, grants) : pattern.test(text);
        };
        // One item of a list is enough to restrict a call, but all of them are needed to allow it.
        return grants ? values.length > 0 && values.every(test) : values.some(test);
      }),
    );
  } catch {
    return !grants;
  }
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
