import * as z from 'zod';
import { describeIssues } from '../../mcp/issues.ts';
import { withDeadline } from './deadline.ts';

const action = z.enum(['allow', 'ask', 'deny']);
export type Action = z.infer<typeof action>;

const expression = z.string().transform((source, context) => {
  try {
    return new RegExp(source);
  } catch {
    context.addIssue(`${JSON.stringify(source)} is not a regular expression`);
    return z.NEVER;
  }
});

// Strict, because a misspelt `args` would turn a narrow allow into a wide one.
const ruleShape = z.strictObject({
  tool: z
    .string()
    .trim()
    .regex(/[/*]/, 'expected <server>/<tool>, such as "git/*" or "workspace/read_file"'),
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
  builtIn: boolean;
}

export interface Decision {
  action: Action;
  rule?: string;
}

/**
 * Reads `rootbound.rules`. A broken rule fails closed: a broken allow grants nothing, and any
 * other applies to everything that it could have meant.
 */
export function parseRules(setting: unknown): { rules: Rule[]; problems: string[] } {
  const rules: Rule[] = [];
  const problems: string[] = [];
  const entries: unknown[] = Array.isArray(setting) ? setting : [setting];
  for (const [index, entry] of entries.entries()) {
    const source = JSON.stringify(entry);
    const parsed = ruleShape.safeParse(entry);
    if (parsed.success) {
      rules.push({ ...parsed.data, source });
      continue;
    }
    const meant = salvage.parse(entry);
    if (meant.action !== 'allow') rules.push({ ...meant, args: {}, source });
    const cause = describeIssues(parsed.error);
    const effect = {
      allow: 'it allows nothing',
      ask: `every call to ${meant.tool} asks`,
      deny: `every call to ${meant.tool} is denied`,
    }[meant.action];
    problems.push(
      `Rule ${index + 1} in rootbound.rules is broken (${cause}). Until it is fixed, ${effect}.`,
    );
  }
  return { rules, problems };
}

const salvage = z
  .object({ tool: ruleShape.shape.tool.catch('*'), action: action.catch('deny') })
  .catch({ tool: '*', action: 'deny' });

/** Deny beats ask, and ask beats allow. With no match, only built-in tools run unasked. */
export function decide(rules: readonly Rule[], subject: Subject): Decision {
  for (const action of ['deny', 'ask', 'allow'] as const) {
    const rule = rules.find((rule) => rule.action === action && matches(rule, subject));
    if (rule) return { action, rule: rule.source };
  }
  return { action: subject.builtIn ? 'allow' : 'ask' };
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

function matches(rule: Rule, { server, tool, args }: Subject): boolean {
  if (!matchesWildcards(rule.tool, `${server}/${tool}`)) return false;
  const conditions = Object.entries(rule.args);
  if (conditions.length === 0) return true;
  const grants = rule.action === 'allow';
  try {
    return withDeadline(250, () =>
      conditions.every(([name, pattern]) => {
        if (name !== '*' && !Object.hasOwn(args, name)) return false;
        const values = (name === '*' ? Object.values(args) : [args[name]]).flat().map(asText);
        // One item of a list is enough to restrict a call, but all of them are needed to allow it.
        const test = (value: string): boolean => pattern.test(value);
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

export function matchesWildcards(pattern: string, name: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let position = first.length;
  for (const piece of rest) {
    const found = name.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return name.slice(position).endsWith(last);
}
