// The values that an entry takes from the editor: a command's result, a setting of the user's, or an
// extension's folder.
import { untilAborted } from '../../base/abort.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { isSecret } from '../../base/secret-names.ts';
import type { EditorSource, Input } from '../../mcp/config/find-inputs.ts';
import type { ServerConfig } from '../../mcp/config/server-config.ts';
import { expand } from '../../mcp/config/variables.ts';
import type { SecretKeeper } from '../../mcp/host.ts';
import type { Machine } from '../../sandbox/machine.ts';
import { consentTo } from '../permissions/consent.ts';
import type { Ledger } from '../permissions/ledger.ts';
import type { Workspace } from '../tools/files/workspace.ts';
import { WordedError } from '../../base/errors/errors.ts';

interface Context {
  lookUp: (source: EditorSource) => Promise<unknown>;
  workspace: Workspace;
  system: Pick<Machine, 'home' | 'env'>;
  ledger: Ledger;
  secrets: SecretKeeper;
}

/** Resolves to undefined when a command gives nothing, as one does when the user dismisses it. */
export async function editorValue(
  { lookUp, workspace, system, ledger, secrets }: Context,
  { name: server, proposal }: ServerConfig,
  { id, source }: Input,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (!source) return undefined;
  // Consent is checked here, because Sign Out fills in an entry without starting its server.
  if (proposal && !(workspace.trusted() && consentTo(ledger.here(), server, proposal) === 'given'))
    throw new WordedError(
      phrase('Start "{name}" first, because its entry needs your consent.', { name: server }),
    );

  const reference = `\${${source.type}:${source.name}}`;
  // The parser's objects have no prototype, which a command would not expect of its argument.
  const found = (await untilAborted(lookUp(structuredClone(source)), signal)) ?? undefined;
  if (found === undefined && source.type === 'command') return undefined;
  if (found === undefined)
    throw new WordedError(phrase('{reference} has no value.', { reference }));
  if (typeof found !== 'string' && typeof found !== 'number' && typeof found !== 'boolean')
    throw new WordedError(phrase('{reference} does not give a text.', { reference }));

  const folders = workspace.folders();
  const variables = { ...system, folders, folder: source.folder ?? folders[0]?.path };
  const value = source.type === 'config' ? expand(String(found), variables) : String(found);
  if ([id, source.name].some((name) => isSecret(name, value)))
    secrets.add(value, { server, name: reference });
  return value;
}
