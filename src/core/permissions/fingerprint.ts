// What a permission is given for. Change `postgres://test` to `postgres://prod` in an entry, and the
// server's fingerprint changes, so it is asked about again.
import { digestOf } from '../../base/digest.ts';
import { memoize } from '../../base/memoize.ts';
import { isSecret } from '../../base/secret-names.ts';
import type { Launch } from '../../mcp/config/launch.ts';
import { programOf, withoutVersion } from '../../mcp/config/program.ts';
import { BUILT_IN_SERVER, type ServerConfig } from '../../mcp/config/server-config.ts';
import type { Holder } from './choices.ts';

export const BUILT_IN: Holder = { server: BUILT_IN_SERVER, fingerprint: BUILT_IN_SERVER };

/** Nobody can list all the ways to name a database, so this lists the settings that surely name none. */
const HARMLESS =
  /^(-*(v+|q|y|yes|quiet|silent|no-color|(\w+[-_])?(verbose|verbosity|debug|trace|log|logging|(log[-_]?)?level))|PATH)$/i;
const LEVEL = /^(trace|debug|verbose|info|notice|warn(ing)?|error|critical|off|true|false|\d)$/i;
const PASSWORD_IN_URL = /(?<=:\/\/[^/@:]*):[^/@]*(?=@)/g;

export const holderOf = memoize(({ name, launch, proposal }: ServerConfig): Holder => ({
  server: name,
  fingerprint: digestOf([name, proposal !== undefined, programOf(launch)[0], settingsOf(launch)]),
}));

/** A new key, a new version of the package and more logging are left out. */
function settingsOf(launch: Launch): unknown[] {
  const telling = (pairs: Iterable<[string, string]>): string[] =>
    [...pairs]
      .filter(([name, value]) => !isLeftOut(name, value))
      .map(([name, value]) => `${name}=${value.replace(PASSWORD_IN_URL, '')}`)
      .sort();
  if (launch.type !== 'stdio') {
    const query = new URLSearchParams(/\?([^#]*)/.exec(launch.url)?.[1]);
    return [telling(query), telling(Object.entries(launch.headers)), /#.*/.exec(launch.url)?.[0]];
  }
  const program = programOf(launch);
  const args = launch.args.flatMap((arg, at) => {
    const [, name = '', value = ''] = /^(-[^=]*)=?(.*)/s.exec(arg) ?? [];
    const option = /^-[^=]+$/.exec(launch.args[at - 1] ?? '')?.[0] ?? '';
    const isValueLeftOut = HARMLESS.test(option) ? LEVEL.test(arg) : isLeftOut(option, arg);
    if (name ? isLeftOut(name, value) : isValueLeftOut) return [];
    const isPackage = /@|==|^\w[\w.-]*\/.*:/.test(arg) && !arg.includes('://');
    return isPackage && program.includes(withoutVersion(arg))
      ? withoutVersion(arg)
      : arg.replace(PASSWORD_IN_URL, '');
  });
  return [args, telling(Object.entries(launch.env)), launch.cwd];
}

function isLeftOut(name: string, value: string): boolean {
  return HARMLESS.test(name) || (isSecret(name, value) && !value.includes('://'));
}
