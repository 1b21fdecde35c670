import fs from 'node:fs/promises';
import { parseEnv } from 'node:util';
import type { Configuration, ServerConfig } from './server-config.ts';
import { proposalOf, quote, type Term } from './consent-terms.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { causeIn, WordedError } from '../../base/errors/errors.ts';
import { isOnOtherShare, type Folder } from '../../base/folders.ts';

export type Decode = (bytes: Uint8Array, file: string) => PromiseLike<string>;

const MAX_BYTES = 1_000_000;
/** Matches an assignment, whose quoted value may span lines, or else one line. */
const STATEMENT =
  /^[^\S\n]*(?:(?:export +)?([\w.-]+)[^\S\n]*[=:][^\S\n]*((?:(["'`])[^]*?\3)?.*)|(.*))/gm;

/** Adds the variables in each entry's `envFile` to its `env`. Where both set one, `env` wins. */
export async function withEnvFiles(
  source: Configuration,
  decode: Decode,
  folders: readonly Folder[],
): Promise<Configuration> {
  const servers: ServerConfig[] = [];
  const problems = [...source.problems];
  for (const server of source.servers) {
    const { name, proposal, envFile = '' } = server;
    try {
      if (
        proposal &&
        isOnOtherShare(
          envFile,
          folders.map(({ path }) => path),
        )
      )
        throw new WordedError(phrase('it is on another network share'));
      servers.push(await withEnvFile(server, decode));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      const cause = code === 'ENOENT' ? phrase('it does not exist') : causeIn(error);
      problems.push({
        file: proposal?.file,
        line: source.lines?.get(name),
        message: phrase('cannot use "{name}": its "envFile" {file} cannot be read: {cause}', {
          name,
          file: envFile,
          cause,
        }),
      });
    }
  }
  return { ...source, servers, problems };
}

async function withEnvFile(server: ServerConfig, decode: Decode): Promise<ServerConfig> {
  const { envFile, launch, proposal } = server;
  if (!envFile || launch.type !== 'stdio') return server;
  // Symlinks are resolved, so that the consent text names the file that is really read.
  const real = await fs.realpath(envFile);
  const stats = await fs.stat(real);
  if (!stats.isFile() || stats.size > MAX_BYTES)
    throw new WordedError(phrase('it is not a file of up to 1 MB'));

  const env = variablesIn(await decode(await fs.readFile(real), real), (_, line) => {
    throw new WordedError(phrase('its line {line} is not NAME=value', { line }));
  });
  const unset = [...launch.args.join(' ').matchAll(/\$\{(\w+)\}/g)].find(
    ([, name = '']) => !(name in env || name in launch.env),
  );
  if (unset)
    throw new WordedError(
      phrase('it does not set {unset}, which "args" uses', { unset: unset[0] }),
    );

  const added: Term = ['envFile', `${quote(real)}: ${Object.keys(env).sort().join(', ')}`];
  return {
    ...server,
    launch: { ...launch, env: { ...env, ...launch.env } },
    ...(proposal && { proposal: proposalOf(proposal.file, [...proposal.terms, added]) }),
  };
}

/**
 * Node's parser gets only plain assignments. It would take indentation or a stray line for part of the
 * next name, and it does not know `NAME: value`, which VS Code reads.
 */
export function variablesIn(
  written: string,
  onStray: (text: string, line: number) => void,
): Record<string, string> {
  const text = written.replace(/\r\n?/g, '\n');
  const lines = Array.from(
    text.matchAll(STATEMENT),
    ({ 1: name, 2: value, 4: other = '', index }) => {
      if (name) return `${name}=${value ?? ''}\n`;
      if (other && !other.startsWith('#')) onStray(other, text.slice(0, index).split('\n').length);
      return '';
    },
  );
  return parseEnv(lines.join('')) as Record<string, string>;
}
