import path from 'node:path';
import type { Machine } from './machine.ts';
import { findProgram } from '../base/real-paths.ts';
import { phrase, type Words } from '../base/l10n/phrase.ts';

/** Returns why this command cannot be confined here, as far as that is known without trying. */
export function whyUnavailable(command: string, machine: Machine): Words | undefined {
  if (startsContainer(command))
    return phrase(
      "A container runs outside any sandbox of Rootbound's. Limit it with the container's own mounts and network options.",
    );
  if (machine.platform === 'darwin') return undefined;
  if (machine.platform !== 'linux')
    return phrase(
      'Programs cannot be confined on this system. On Windows, open the folder in WSL.',
    );
  return findBubblewrap(machine)
    ? undefined
    : phrase(
        'bubblewrap is not installed. Install it (apt install bubblewrap, or dnf install bubblewrap), then restart the server.',
      );
}

export function startsContainer(command: string): boolean {
  return /^(docker|podman|nerdctl)(\.exe)?$/.test(path.basename(command));
}

export function findBubblewrap({ env }: Machine): string | undefined {
  return findProgram('bwrap', env.PATH ?? '', path.sep);
}

/** Finds a program that runs outside the sandbox, and is therefore never taken from PATH. */
export function findSystemProgram(name: string): string | undefined {
  return findProgram(name, '/usr/bin:/usr/sbin:/bin:/sbin:/run/current-system/sw/bin', path.sep);
}
