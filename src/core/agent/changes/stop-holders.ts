// A program that has a file open does not notice an undo, and later writes its old state over it.
import type { Server } from '../../../mcp/server.ts';
import { isDatabase, mainFileOf } from '../../../sandbox/journal/databases.ts';
import type { Row } from '../../changes/manifest.ts';
import { holdersOf } from '../../changes/holders.ts';
import { Region } from '../../changes/undo/region.ts';
import { displayPaths } from '../../tools/receipts/display-paths.ts';
import type { Environment } from '../environment.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

/**
 * Stops the servers that have one of the rows' files open, and starts them again after `until`.
 * Resolves to whether there were any. Rejects if a program of the user's has such a database open.
 */
export async function stopHolders(
  rows: readonly Row[],
  env: Environment,
  until: Promise<void>,
): Promise<boolean> {
  const running = env.servers.all.filter(({ pid }) => pid !== undefined);
  const holding =
    process.platform === 'linux'
      ? await serversHolding(rows, running, env)
      : running.filter(() => rows.some(({ whole }) => whole?.kind === 'database'));
  await Promise.all(holding.map((server) => server.suspend(until)));
  return holding.length > 0;
}

async function serversHolding(
  rows: readonly Row[],
  running: Server[],
  env: Environment,
): Promise<Server[]> {
  const region = await Region.of(rows);
  const holding = new Set<Server>();
  for (const { file, program, lineage } of await holdersOf((each) =>
    region.overlaps({ changes: [{ file: each }] }),
  )) {
    const server = running.find(({ pid = 0 }) => lineage.includes(pid));
    const main = mainFileOf(file) ?? file;
    if (server) holding.add(server);
    else if (isDatabase(main))
      throw new WordedError(
        phrase(
          'Nothing was changed, because {program} has the database {file} open. Close it there, and try again.',
          {
            program,
            file: displayPaths(env.workspace)(main),
          },
        ),
      );
  }
  return [...holding];
}
