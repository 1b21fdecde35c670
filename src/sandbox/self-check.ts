import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Command } from './process/command.ts';
import { runToEnd } from './process/spawn.ts';
import { phrase, type Words } from '../base/l10n/phrase.ts';

/**
 * Checks the sandbox under the command's own plan: a file in the private home must be readable, and
 * a file beside that home must not. Returns the reason if the check fails.
 */
export async function selfCheck(
  wrap: (launch: Command) => Command,
  advice: Words,
  store: string,
  signal: AbortSignal,
): Promise<Words | undefined> {
  const name = `canary-${randomUUID()}`;
  const files = [path.join(store, 'home', name), path.join(store, name)];
  files.forEach((file, index) =>
    fs.writeFileSync(file, index === 0 ? 'inside\n' : 'outside\n', { flag: 'wx' }),
  );
  try {
    const script = 'for file; do { read -r word < "$file" && echo "$word"; } 2>&-; done';
    const { output, errors } = await runToEnd(
      wrap({
        command: '/bin/sh',
        args: ['-c', script, 'sh', ...files],
        env: {},
        cwd: path.sep,
      }),
      signal,
    );
    if (output === 'inside') return undefined;
    if (output.includes('outside'))
      return phrase(
        'Its access includes {folder}, so the self-check cannot show that it is confined. Narrow its paths.',
        { folder: store },
      );
    return phrase('The sandbox does not start here ({errors}). {advice}', {
      errors: errors.slice(0, 300),
      advice,
    });
  } finally {
    for (const file of files) fs.rmSync(file, { force: true });
  }
}
