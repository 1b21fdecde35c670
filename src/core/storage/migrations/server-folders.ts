// Brings the folders of the servers that 0.1.0 ran up to date.
import fs from 'node:fs';
import path from 'node:path';
import { isJsonObject, parseJson } from '../../../base/json.ts';
import { realPath, statOf } from '../../../base/real-paths.ts';
import { copyNpxPackages, UNCLAIMED } from '../../../sandbox/programs/installation.ts';

/** The caches of an installation, each with its place in a home folder. */
const CACHES = {
  'npm/_cacache': '.npm/_cacache',
  uv: '.cache/uv',
  python: '.local/share/uv/python',
};

const CURRENT_END = /"warnings":\[\]\},"launch":"\w+"\}$/;

/** Takes a workspace's `servers` folder. A second run, or one after a crash, does no harm. */
export function migrateServerFolders(servers: string): void {
  for (const name of statOf(servers) ? fs.readdirSync(servers) : []) {
    adoptPackagesInHome(path.join(servers, name));
    addWarnings(path.join(servers, name, 'known.v1.json'));
  }
}

/**
 * 0.1.0 installed a server's package into its home, and left the file `installed`. That is empty, or
 * holds the package's digest if 0.2.0 has run the server since. The package is not fetched again, since a
 * server may keep its data beside its code. The caches are linked, because uv's hold absolute paths.
 */
function adoptPackagesInHome(store: string): void {
  const marker = path.join(store, 'installed');
  if (!statOf(marker)) return;
  const digest = fs.readFileSync(marker, 'utf8');
  const folder = path.join(store, 'packages.v1', digest || UNCLAIMED);
  fs.mkdirSync(path.join(folder, 'npm'), { recursive: true, mode: 0o700 });
  copyNpxPackages(store, folder);
  for (const [name, place] of Object.entries(CACHES))
    if (statOf(path.join(store, 'home', place)) && !statOf(path.join(folder, name)))
      fs.symlinkSync(path.join(realPath(store) ?? store, 'home', place), path.join(folder, name));
  if (digest) fs.writeFileSync(`${folder}.installed`, '');
  fs.rmSync(marker, { force: true });
}

/** The lists that 0.1.0 cached have no `warnings`. */
function addWarnings(file: string): void {
  const bytes = statOf(file) && fs.readFileSync(file);
  // Every window comes here for every server, so the usual file is recognised without parsing it.
  if (!bytes || CURRENT_END.test(bytes.subarray(-100).toString())) return;
  const cached = parseJson(bytes.toString());
  if (!isJsonObject(cached) || !isJsonObject(cached.listing) || cached.listing.warnings) return;
  fs.writeFileSync(
    file,
    JSON.stringify({ ...cached, listing: { ...cached.listing, warnings: [] } }),
  );
}
