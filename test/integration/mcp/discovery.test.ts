import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { startHost } from '../../support/host.ts';
import { onlyOn, scratch } from '../../support/scratch.ts';

const entries = (command: string, ...names: string[]) =>
  JSON.stringify(
    { servers: Object.fromEntries(names.map((name) => [name, { command }])) },
    null,
    1,
  );

describe('config discovery', () => {
  it("takes each name from the user's settings first, and then from each folder's files in order", async () => {
    const parent = scratch({
      'a/.vscode/mcp.json': entries('first', 'mine', 'one'),
      'a/.cursor/mcp.json': entries('second', 'one', 'two'),
      'b/.mcp.json': entries('third', 'two', 'three'),
      'b/.vscode': 'a file where a folder is expected',
    });
    const host = await startHost({
      folders: ['a', 'b'].map((name) => path.join(parent, name)),
      servers: { mine: { command: 'own' } },
    });
    await host.servers.refresh();
    assert.deepEqual(
      host.servers.all.map(({ config }) => [config.name, config.proposal?.file]),
      [
        ['mine', undefined],
        ['one', 'a/.vscode/mcp.json'],
        ['two', 'a/.cursor/mcp.json'],
        ['three', 'b/.mcp.json'],
      ],
    );
    assert.equal(host.servers.problems.length, 3);
    assert.deepEqual(
      [host.discovery.locate('mine'), host.discovery.locate('three')],
      [undefined, { path: path.join(parent, 'b/.mcp.json'), line: 6 }],
    );
  });

  it("reads an entry's envFile, and depends on it", async () => {
    const folder = scratch({ vars: 'MODE=fast' });
    const host = await startHost({
      folders: [folder],
      proposed: { s: { command: 'a', envFile: 'vars' } },
    });
    const { launch } = (await host.discovery.read()).servers[0]!;
    assert.equal(launch.type === 'stdio' && launch.env.MODE, 'fast');
    assert.deepEqual(
      ['vars', '.cursor', 'other'].map((name) => host.discovery.dependsOn(path.join(folder, name))),
      [true, true, false],
    );
  });

  it('reports a pipe in the place of a config file, and does not wait for it', async function () {
    onlyOn(this, 'linux', 'darwin');
    const host = await startHost();
    execFileSync('mkfifo', [path.join(host.folders[0]!, '.mcp.json')]);
    await host.servers.refresh();
    assert.deepEqual(host.servers.problems.map(inEnglish), [
      '.mcp.json: not read: it is not a regular file.',
    ]);
  });
});
