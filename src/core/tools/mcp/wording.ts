// What the model is told of a server's tool, without the secrets that it may hold.
import type { Tool as Listed } from '@modelcontextprotocol/client';
import { mapEntries } from '../../../base/redact.ts';
import type { Secrets } from '../../secrets/secrets.ts';
import type { Tool } from '../tool.ts';

type Wording = Pick<Tool, 'description' | 'schema'>;

const wordings = new WeakMap<Listed, { version: number; wording: Wording }>();

/**
 * Returns a tool's redacted description and schema. A secret that is an ordinary word is left in
 * the schema, where the same word could be a type or an argument's name.
 */
export function wordingOf(tool: Listed, server: string, secrets: Secrets): Wording {
  const cached = wordings.get(tool);
  if (cached?.version === secrets.version) return cached.wording;
  const wording = {
    description: secrets.redact(tool.description ?? tool.title ?? '', server),
    schema: redactSchema(tool.inputSchema, secrets),
  };
  wordings.set(tool, { version: secrets.version, wording });
  return wording;
}

/**
 * Redacts a schema's strings but not the names of its arguments, without which the tool could not
 * be called.
 */
function redactSchema<T>(schema: T, secrets: Secrets): T {
  if (typeof schema === 'string') return secrets.redact(schema) as T;
  return mapEntries(schema, (key, child) => [
    key,
    key === 'required' && Array.isArray(child) ? child : redactSchema(child, secrets),
  ]);
}
