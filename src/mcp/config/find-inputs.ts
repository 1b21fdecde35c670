// Finds the inputs that an entry uses, and reads their declarations.
import * as z from 'zod/mini';
import type { Launch } from './launch.ts';
import { DEFERRED } from './variables.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

export interface Input {
  id: string;
  /** The key under which the answer is stored. */
  slot: string;
  description?: string;
  secret: boolean;
  initial?: string;
  options?: (string | { label?: string; value: string })[];
  /** Present when the editor gives the value, at each start, and the user is not asked. */
  source?: EditorSource;
}

export interface EditorSource {
  type: 'command' | 'config' | 'extensionInstallFolder';
  /** The id of the command, the setting or the extension. */
  name: string;
  /** A command's argument. */
  args?: unknown;
  /** The folder that `${workspaceFolder}` means in a setting's value. */
  folder?: string;
}

const text = z.optional(z.string());
const declaration = z.object({
  type: z.optional(z.enum(['promptString', 'pickString', 'command'])),
  description: text,
  password: z.optional(z.boolean()),
  default: z.optional(z.coerce.string()),
  options: z.optional(z.array(z.union([z.string(), z.object({ label: text, value: z.string() })]))),
  command: text,
  args: z.optional(z.unknown()),
});
const declarations = z.catch(z.array(z.catch(z.looseObject({ id: z.string() }), { id: '' })), []);

/** `folder` is absent for the user's own servers. */
export function inputSlot(id: string, folder?: string): string {
  return `input.v1:${JSON.stringify([folder ?? '', id])}`;
}

/** Returns the id in a slot that `inputSlot` has made, and undefined for any other slot. */
export function inputIdOf(slot: string): string | undefined {
  const [, names] = /^input\.v1:(.*)/s.exec(slot) ?? [];
  return names && (JSON.parse(names) as string[])[1];
}

/** Returns the inputs that a launch uses. An input that is not declared is treated as a secret. */
export function inputsOf(launch: Launch, declared: unknown, folder?: string): Input[] {
  const references = new Set(JSON.stringify(launch).match(DEFERRED));
  return [...references].map((reference) => {
    const [kind, name = ''] = reference.slice(2, -1).split(/:(.*)/s);
    const id = idOf(reference);
    const known = { id, slot: inputSlot(id, folder), secret: false };
    if (kind !== 'input') return { ...known, source: { type: kind, name, folder } as EditorSource };

    // As in VS Code, the last declaration of an id holds.
    const written = declarations.parse(declared).findLast((input) => input.id.trim() === id.trim());
    const input = declaration.safeParse(written ?? { password: true }).data;
    if (input?.type === 'command' && input.command)
      return { ...known, source: { type: input.type, name: input.command, args: input.args } };
    if (!input || input.type === 'command')
      throw new WordedError(
        phrase('its input "{id}" is not a valid promptString, pickString or command', { id }),
      );
    const { description, password: secret = false, options } = input;
    // A secret gets no default, because the user could not see the value that they would accept.
    return { ...known, description, secret, initial: secret ? undefined : input.default, options };
  });
}

/** Returns the id of the input that a reference such as `${input:token}` stands for. */
export function idOf(reference: string): string {
  return reference.slice(2, -1).replace(/^input:/, '');
}
