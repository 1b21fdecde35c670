// What `uvx mcp-server-fetch` needs in order to read pages from inside a sandbox.
import type { Reach } from '../../sandbox/plan.ts';
import type { Command } from '../../sandbox/process/command.ts';
import { runnerCallOf } from '../../sandbox/programs/package-runners.ts';

const PACKAGE = /^mcp-server-fetch(?:(?:@|==)(?:latest|([\d.]+)))?$/;
const ALLOW_PRIVATE = '--allow-private-ips';
const ALLOW_PRIVATE_SINCE = '2026.10.10';

/**
 * The server's HTML reader runs `npm install` on its first page, so the install step gives it one.
 * Where that fails, as it does with an old Node, the reader's scripts are removed. It then uses its
 * own Python code, and does not fail on every page.
 */
const FIRST_USE = `
import pathlib, shutil, readabilipy
scripts = pathlib.Path(readabilipy.__file__).parent / 'javascript'
try:
    readabilipy.simple_json_from_html_string('<p>A page.</p>', use_readability=True)
    works = (scripts / 'node_modules').exists()
except Exception:
    works = False
if not works:
    shutil.rmtree(scripts, ignore_errors=True)
`;

/** Returns nothing for any other server, and for one that has no network filter. */
export function confinedFetchServer(
  launch: Command,
  { network }: Reach,
): { launch: Command; firstUse: string } | undefined {
  const call = runnerCallOf(launch);
  const named = call?.runner === 'uvx' && PACKAGE.exec(call.target);
  if (!named || typeof network === 'boolean') return undefined;
  const [, version = ALLOW_PRIVATE_SINCE] = named;
  // The server refuses private addresses by itself, before the filter can ask the user about them.
  const refusesPrivate =
    version.localeCompare(ALLOW_PRIVATE_SINCE, 'en', { numeric: true }) >= 0 &&
    !launch.args.includes(ALLOW_PRIVATE);
  const args = refusesPrivate ? [...launch.args, ALLOW_PRIVATE] : launch.args;
  return { launch: { ...launch, args }, firstUse: FIRST_USE };
}
