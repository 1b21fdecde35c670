// Finds Windows' own programs, and reads its registry.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { withUpperCaseNames } from './variables.ts';

const QUERY_LIMIT_MS = 5000;

/** Given only a name, Windows would look in the working directory first, which may be a workspace. */
export function systemProgram(name: string, env: NodeJS.ProcessEnv): string {
  return path.join(withUpperCaseNames(env).SYSTEMROOT ?? 'C:\\Windows', 'System32', name);
}

/** Returns undefined for a value that is absent, and where a company's policy blocks `reg.exe`. */
export function registryValue(
  key: string,
  name: string,
  env: NodeJS.ProcessEnv,
): string | undefined {
  const { status, stdout } = spawnSync(systemProgram('reg.exe', env), ['query', key, '/v', name], {
    encoding: 'latin1',
    timeout: QUERY_LIMIT_MS,
    windowsHide: true,
  });
  return status === 0 ? /\sREG_\w+ +(.*\S)/.exec(stdout)?.[1] : undefined;
}
