// What an entry takes from the editor: its PATH, a command's result and a setting.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { startHost } from '../../support/host.ts';
import { listen, onlyOn, readJson, scratch, sendJson } from '../../support/scratch.ts';
import { authoredServer } from '../../support/servers/authored.ts';
import { bareAnswer, methodNotFound, type Rpc } from '../../support/servers/bare.ts';

const PLACE = { latitude: 1, longitude: 2 };

async function recordingServer() {
  const headers: unknown[] = [];
  const { url } = await listen(async (request, response) => {
    const message = await readJson<Rpc | null>(request);
    if (!message) return response.writeHead(405).end();
    headers.push(request.headers['x-value']);
    return sendJson(response, 200, bareAnswer(message) ?? methodNotFound(message) ?? {});
  });
  return { url, headers };
}

describe("an entry's PATH", () => {
  it("is added to the editor's, so that programs on either are found", async function () {
    onlyOn(this, 'linux', 'darwin');
    const folder = scratch({
      'server.mjs': authoredServer([{ name: 'path' }], 'return text(process.env.PATH);'),
    });
    const extra = scratch();
    fs.symlinkSync(process.execPath, path.join(extra, 'own-node'));
    const entry = { args: ['server.mjs'], env: { PATH: extra } };
    const host = await startHost({
      folders: [folder],
      servers: { a: { ...entry, command: 'node' }, b: { ...entry, command: 'own-node' } },
    });
    for (const tool of ['a__path', 'b__path'])
      assert.ok((await host.call(tool, {})).text.endsWith(`:${extra}`));
  });

  it("still lets a program be found on the login shell's", async function () {
    onlyOn(this, 'linux', 'darwin');
    const home = scratch({ '.profile': 'export PATH="$HOME/bin:$PATH"', 'bin/.keep': '' });
    fs.symlinkSync(process.execPath, path.join(home, 'bin/own-node'));
    const folder = scratch({
      'server.mjs': authoredServer([{ name: 'path' }], 'return text(process.env.PATH);'),
    });
    const host = await startHost({
      folders: [folder],
      machine: { home, env: { SHELL: '/bin/sh', PATH: '/usr/bin:/bin' } },
      servers: { s: { command: 'own-node', args: ['server.mjs'], env: { PATH: '/opt/extra' } } },
    });
    assert.match((await host.call('s__path', {})).text, /:\/opt\/extra$/);
  });
});

describe("a workspace's entry that takes values from the editor", () => {
  const inputs = [{ id: 'pick', type: 'command', command: 'acme.pick', args: { kind: 'db' } }];
  const value = '${input:pick} ${command:acme.port} ${config:acme.home}';

  it('gets them only after a consent that names each', async () => {
    const { url, headers } = await recordingServer();
    const asked: unknown[] = [];
    const shown: unknown[] = [];
    let agrees = false;
    const host = await startHost({
      proposed: { inputs, servers: { s: { url, headers: { 'x-value': value } } } },
      consent: ({ config }) => {
        shown.push(config.proposal?.terms.slice(2));
        return Promise.resolve(agrees ? 'start' : 'declined');
      },
      lookUp: (source) => {
        asked.push(source);
        return Promise.resolve(source.type === 'config' ? '${workspaceFolder}/db' : source.name);
      },
    });
    await host.servers.startAll();
    await assert.rejects(host.servers.named('s')!.signOut(), /Start "s" first/);
    assert.deepEqual(asked, []);
    assert.deepEqual(shown, [
      [
        ['command', 'acme.pick {"kind":"db"}'],
        ['command', 'acme.port'],
        ['config', 'acme.home'],
      ],
    ]);

    agrees = true;
    await host.servers.ready('s');
    assert.equal(headers.at(-1), `acme.pick acme.port ${host.folders[0]!}/db`);
    assert.deepEqual(asked[0], { type: 'command', name: 'acme.pick', args: { kind: 'db' } });
  });

  it('needs consent again when an input becomes a command, or its own setting changes', async () => {
    const { url, headers } = await recordingServer();
    const servers = { s: { url, headers: { 'x-value': '${input:pick} ${config:acme.mode}' } } };
    const workspaceSettings = { 'acme.mode': 'safe' };
    const changes: boolean[] = [];
    const host = await startHost({
      proposed: { servers },
      workspaceSettings,
      consent: (_, changed) => (changes.push(changed), Promise.resolve('start')),
      input: () => Promise.resolve('typed-by-hand-1'),
      lookUp: () => Promise.resolve('picked'),
    });
    await host.servers.ready('s');
    host.settings.proposed = { inputs, servers };
    await host.servers.ready('s');
    workspaceSettings['acme.mode'] = 'wild';
    await host.servers.ready('s');
    assert.deepEqual([changes, headers.at(-1)], [[false, true, true], 'picked wild']);
  });
});

describe("the user's own entry that takes values from the editor", () => {
  it("hides a secret among them, and never takes a workspace's setting", async () => {
    const { url, headers } = await recordingServer();
    const host = await startHost({
      servers: { s: { url, headers: { 'x-value': '${config:acme.apiKey}' } } },
      workspaceSettings: { 'acme.apiKey': 'from-the-workspace' },
      lookUp: () => Promise.resolve('dummy-7Qx2-key'),
    });
    await host.call('s__get_weather', PLACE);
    assert.equal(headers.at(-1), 'dummy-7Qx2-key');
    assert.equal(host.secrets.redact('dummy-7Qx2-key'), '[REDACTED]');
  });

  it('says which value is missing or is not text, and takes no answer for a refusal', async () => {
    const { url } = await recordingServer();
    const names = ['config:unset', 'config:table', 'command:table', 'command:unset'];
    const host = await startHost({
      servers: Object.fromEntries(
        names.map((name) => [name, { url, headers: { 'x-value': `\${${name}}` } }]),
      ),
      lookUp: ({ name }) => Promise.resolve(name === 'table' ? { a: 1 } : undefined),
    });
    await host.servers.startAll();
    assert.deepEqual(
      host.servers.all.map(({ state }) =>
        'message' in state ? inEnglish(state.message).replace(/.*": /, '') : state,
      ),
      [
        '${config:unset} has no value.',
        '${config:table} does not give a text.',
        '${command:table} does not give a text.',
        { type: 'withheld', why: 'unanswered' },
      ],
    );
  });
});
