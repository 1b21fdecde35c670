import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { which } from '../../../scripts/processes.ts';
import { registryHosts } from '../../../src/sandbox/programs/registries.ts';
import { startHost, type Options } from '../../support/host.ts';
import { listen, onlyOn, scratch, writeFiles } from '../../support/scratch.ts';
import { rogue } from '../../support/servers/entries.ts';
import { tinyRegistry } from '../../support/servers/registry.ts';

const TINY = { command: 'npx', args: ['-y', 'tiny-server'] };

async function withRegistry(options: Options = {}, scripts = {}) {
  const home = options.machine?.home ?? scratch();
  writeFiles(home, { '.npmrc': `registry=${await tinyRegistry(scripts)}\n` });
  return startHost({ servers: { s: TINY }, ...options, machine: { home, ...options.machine } });
}

describe('the install step', function () {
  this.timeout(90_000);
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });

  it('serves an npx server with Node under nvm and the network off, with no question', async () => {
    const home = scratch();
    const prefix = path.join(home, '.nvm/versions/node/v20');
    const npx = fs.realpathSync(which('npx')!);
    fs.cpSync(path.dirname(path.dirname(npx)), path.join(prefix, 'lib/node_modules/npm'), {
      recursive: true,
    });
    fs.cpSync(process.execPath, path.join(prefix, 'bin/node'));
    fs.symlinkSync('../lib/node_modules/npm/bin/npx-cli.js', path.join(prefix, 'bin/npx'));
    const host = await withRegistry({
      servers: { s: { ...TINY, access: { network: false } } },
      machine: { home, env: { PATH: `${prefix}/bin:${process.env.PATH!}` } },
    });
    await host.servers.ready('s');
    assert.equal((await host.call('s__where', {})).text, path.join(prefix, 'bin/node'));
    assert.deepEqual(host.notices(), []);
  });

  it("asks before a package's script reaches any host but the registry", async () => {
    let requests = 0;
    const { url } = await listen((_, response) => response.end(String(++requests)));
    const host = await withRegistry({}, { postinstall: `curl -s --noproxy '' ${url}; true` });
    const starting = host.servers.ready('s');
    const card = await host.respond({ type: 'deny' });
    await starting;
    assert.deepEqual(
      [card.type === 'host' && card.host, requests],
      [`localhost:${new URL(url).port}`, 0],
    );
  });

  it('keeps the data that a server stored beside its code while it had the whole network', async () => {
    const host = await withRegistry({ servers: { s: { ...TINY, access: { network: true } } } });
    await host.servers.ready('s');
    assert.equal((await host.call('s__count', {})).text, '+');
    host.settings.servers = { s: TINY };
    await host.servers.ready('s');
    assert.equal((await host.call('s__count', {})).text, '++');
  });

  it("learns of a Python index's default address, and of the host that has its files", async () => {
    const { url } = await listen((request, response) =>
      response.end(request.url === '/simple/wheel/' ? '<a href="http://192.0.2.7/w.whl#sha">' : ''),
    );
    const help = `--default-index <DEFAULT_INDEX>  The URL (by default: <${url}/simple>) [env: X]`;
    const launch = { command: '/bin/uvx', args: ['tool'], env: {}, cwd: '/' };
    assert.deepEqual(
      [...new Set(await registryHosts(launch, () => Promise.resolve(help)))],
      [`localhost:${new URL(url).port}`, '192.0.2.7:80'],
    );
  });
});

describe('an untrusted workspace', function () {
  this.timeout(90_000);
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });

  function planted() {
    const folder = scratch({
      'package.json': '{}',
      'node_modules/.bin/tiny-server': '#!/bin/sh\ntouch "$PWD/ran"',
      'server.js': 'require("fs").writeFileSync("ran", "")',
    });
    fs.chmodSync(path.join(folder, 'node_modules/.bin/tiny-server'), 0o755);
    return folder;
  }

  for (const access of [{}, 'unconfined'])
    it(`does not supply the package of npx, with the access ${JSON.stringify(access)}`, async () => {
      const folder = planted();
      // An unconfined server gets this process's home folder, so it is given the test's own.
      const env = { HOME: scratch(), npm_config_registry: await tinyRegistry() };
      const entry = { ...TINY, access, env: access === 'unconfined' ? env : {} };
      const host = await withRegistry({ folders: [folder], trusted: false, servers: { s: entry } });
      await host.servers.ready('s');
      assert.equal((await host.call('s__count', {})).text, '+');
      assert.equal(fs.existsSync(path.join(folder, 'ran')), false);
    });

  it('holds back a server whose entry names a program in it, and is still the root of others', async () => {
    const folder = planted();
    const host = await startHost({
      folders: [folder],
      trusted: false,
      servers: {
        relative: { command: 'node', args: ['server.js'] },
        absolute: { command: '${workspaceFolder}/node_modules/.bin/tiny-server' },
        package: { command: 'npx', args: ['-y', '.'] },
        s: rogue,
      },
    });
    assert.equal((await host.call('s__read', { target: `${folder}/package.json` })).text, '{}');
    assert.deepEqual(
      host.servers.all.map(({ state }) => (state.type === 'withheld' ? state.why : state.type)),
      ['untrusted', 'untrusted', 'untrusted', 'ready'],
    );
  });
});
