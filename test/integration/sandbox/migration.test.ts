import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../../scripts/processes.ts';
import { digestOf } from '../../../src/base/digest.ts';
import { migrateServerFolders } from '../../../src/core/storage/migrations/server-folders.ts';
import type { CachedListing } from '../../../src/mcp/listing-cache.ts';
import { startHost } from '../../support/host.ts';
import { onlyOn, scratch, writeFiles } from '../../support/scratch.ts';
import { tinyRegistry } from '../../support/servers/registry.ts';

describe("the migration of the servers' folders", function () {
  this.timeout(90_000);

  const TINY = { command: 'npx', args: ['-y', 'tiny-server'] };
  const MARKERS = {
    'is empty': '',
    'names the package': digestOf(['--yes', '-y', '--package', 'tiny-server', '--call', 'true']),
  };
  for (const [kind, installed] of Object.entries(MARKERS))
    it(`keeps the package in a server's home, with the data beside its code, if the marker ${kind}`, async function () {
      onlyOn(this, 'linux', 'darwin');
      const home = scratch({ '.npmrc': `registry=${await tinyRegistry()}\n` });
      // With the whole network, npx installs into the server's home, as it always did in 0.1.0.
      const servers = { s: { ...TINY, access: { network: true } } };
      const host = await startHost({ servers, machine: { home } });
      const { machine, config } = await host.servers.ready('s');
      assert.equal((await host.call('s__count', {})).text, '+');
      const store = path.join(machine.storage, config.identity);
      writeFiles(store, { installed });

      migrateServerFolders(machine.storage);
      migrateServerFolders(machine.storage);
      host.settings.servers = { s: { ...TINY, access: { network: false } } };
      await host.servers.ready('s');
      assert.equal((await host.call('s__count', {})).text, '++');
      const folder = path.join(store, 'packages.v1', MARKERS['names the package']);
      assert.ok(fs.lstatSync(path.join(folder, 'npm/_cacache')).isSymbolicLink());
      assert.equal(fs.existsSync(path.join(store, 'installed')), false);
    });

  it('adds only the warnings to the lists that 0.1.0 cached', () => {
    const written = path.join(ROOT, 'test/samples/v1/storage/servers/63f8cac4a0f09688');
    const servers = scratch();
    fs.cpSync(written, servers, { recursive: true });
    migrateServerFolders(servers);
    for (const name of fs.readdirSync(written)) {
      const [before, after] = [written, servers].map(
        (top) =>
          JSON.parse(
            fs.readFileSync(path.join(top, name, 'known.v1.json'), 'utf8'),
          ) as CachedListing,
      );
      assert.deepEqual(after, { ...before, listing: { ...before!.listing, warnings: [] } });
    }
  });
});
