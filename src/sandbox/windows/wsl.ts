// Finds out whether the folder could be opened in WSL, where programs can be confined. This reads the
// registry, because wsl.exe exists without WSL too, and then offers to install it.
import { memoize } from '../../base/memoize.ts';
import type { Machine } from '../machine.ts';
import { registryValue } from './system.ts';

const KEY = String.raw`HKCU\Software\Microsoft\Windows\CurrentVersion\Lxss`;
/** This flag marks a distribution of WSL 2. WSL 1 has no Linux kernel, and so no sandbox. */
const VM_MODE = 0x8;

const hasDistribution = memoize((env: NodeJS.ProcessEnv): boolean => {
  const id = registryValue(KEY, 'DefaultDistribution', env);
  if (!id) return false;
  const valueOf = (name: string): string => registryValue(`${KEY}\\${id}`, name, env) ?? '';
  // Docker Desktop and its like bring distributions of their own, in which no editor runs.
  return (
    (Number(valueOf('Flags')) & VM_MODE) !== 0 &&
    !/^((docker|rancher)-desktop|podman-)/.test(valueOf('DistributionName'))
  );
});

export function hasWsl({ platform, env }: Pick<Machine, 'platform' | 'env'>): boolean {
  return platform === 'win32' && hasDistribution(env);
}
