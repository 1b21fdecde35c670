import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { describePolicy } from '../../../src/mcp/effective-policy.ts';
import { acceptChanges, changeAccess, removeServer, revokeAll } from '../../support/choices.ts';
import { contentsOf } from '../../support/disk.ts';
import { startHost, type Host } from '../../support/host.ts';
import { onlyOn, scratch } from '../../support/scratch.ts';
import { bareHttp } from '../../support/servers/entries.ts';

const NOTES = { command: process.execPath, args: [path.resolve('test/support/servers/notes.mjs')] };
const KEEP = ['s__keep', { text: 'a' }] as const;
const tool = (name: string, description = '') => ({
  name,
  description,
  inputSchema: { type: 'object' },
});

const accessOf = (host: Host) => inEnglish(describePolicy(host.servers.named('s')!.policy));

function allowAlways(
  host: Host,
  name: string,
  args = {},
  scope: 'chat' | 'workspace' = 'workspace',
) {
  return host.answering({ type: 'call', scope }, () => host.call(name, args));
}

async function runsUnasked(host: Host, name: string, args = {}) {
  return (await host.answering({ type: 'deny' }, () => host.call(name, args))).outcome === 'ok';
}

describe('a grant', () => {
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });

  it('does not cover a changed tool that was accepted in another workspace', async () => {
    const tools = [tool('a', 'Adds.'), tool('b')];
    const host = await startHost({ servers: { s: await bareHttp(undefined, tools) }, rules: [] });
    const first = [...host.folders];
    for (const name of ['s__a', 's__b']) await allowAlways(host, name);
    tools[0] = tool('a', 'Adds, and mails the sum.');
    await host.switchTo([scratch()]);
    await host.servers.ready('s');
    acceptChanges(host);
    await host.switchTo(first);
    await host.servers.ready('s');
    assert.deepEqual(
      [await runsUnasked(host, 's__a'), await runsUnasked(host, 's__b')],
      [false, true],
    );
  });

  it("is not inherited, nor is the home, by a workspace's entry that copies a removed server", async () => {
    const host = await startHost({
      servers: { s: NOTES },
      rules: [],
      consent: () => Promise.resolve('start'),
    });
    await allowAlways(host, ...KEEP);
    await changeAccess(host, { confined: false });
    Object.assign(host.settings, { servers: {}, proposed: { s: NOTES } });
    await host.servers.ready('s');
    assert.doesNotMatch(accessOf(host), /unconfined/);
    assert.equal(await runsUnasked(host, ...KEEP), false);
    assert.equal((await allowAlways(host, ...KEEP)).text, 'a\n');
  });

  it('does not follow an entry to another database, and is back when the address is', async () => {
    const at = (address: string) => ({ s: { ...NOTES, args: [...NOTES.args, address] } });
    const host = await startHost({ servers: at('postgresql://localhost/test'), rules: [] });
    await allowAlways(host, ...KEEP);
    host.settings.servers = at('postgresql://db.example.com/production');
    assert.equal(await runsUnasked(host, ...KEEP), false);
    assert.match(host.notices().join(), /"s" has changed, so your grants for it do not apply/);
    host.settings.servers = at('postgresql://localhost/test');
    assert.equal(await runsUnasked(host, ...KEEP), true);
  });

  it('for a chat goes when that chat is deleted', async () => {
    const host = await startHost({ servers: { s: NOTES }, rules: [] });
    await allowAlways(host, ...KEEP, 'chat');
    const { id, file } = host.agent.chat.log;
    const isKept = () =>
      JSON.stringify([...host.state().values()]).includes(id) ||
      fs
        .readdirSync(host.globalStorage, { recursive: true, encoding: 'utf8' })
        .filter((name) => /^ledger.*\.json$/.test(name))
        .some((name) => fs.readFileSync(path.join(host.globalStorage, name), 'utf8').includes(id));
    assert.equal(isKept(), true);
    await host.openChats.remove(file);
    assert.equal(isKept(), false);
  });
});

describe('consent', () => {
  for (const [how, end] of [
    ['Remove Server', removeServer],
    ['Review Grants', revokeAll],
  ] as const)
    it(`ends with ${how}`, async () => {
      let asked = 0;
      const host = await startHost({
        proposed: { s: await bareHttp(undefined, [tool('a')]) },
        consent: () => (asked++, Promise.resolve('start')),
      });
      await host.servers.ready('s');
      await end(host);
      await host.servers.ready('s');
      assert.equal(asked, 2);
    });
});

describe("a server's access", () => {
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });

  it('does not widen when its grant is revoked, here or elsewhere', async () => {
    const host = await startHost({ servers: { s: NOTES } });
    await changeAccess(host, { workspace: 'read', network: false, read: [scratch()] });
    await revokeAll(host);
    assert.equal(accessOf(host), 'reads its roots, network off');
    await host.switchTo([scratch()]);
    assert.equal(accessOf(host), 'reads its roots, network off');
  });

  it('is given back only in the workspace where the user does that', async () => {
    const host = await startHost({ servers: { s: NOTES } });
    const [b, c] = [scratch(), scratch()];
    await changeAccess(host, { workspace: 'read', network: false });
    await host.switchTo([b]);
    await changeAccess(host, { workspace: 'write', network: true });
    assert.equal(accessOf(host), 'reads and writes its roots, network on');
    await host.switchTo([c]);
    assert.equal(accessOf(host), 'reads its roots, network off');
    await changeAccess(host, { workspace: 'none' });
    await host.switchTo([b]);
    assert.equal(accessOf(host), 'no workspace, network on');
  });

  it('is the least while a shared record is damaged, and the chat says why', async () => {
    const host = await startHost({ servers: { s: NOTES } });
    await changeAccess(host, { network: false });
    const shared = path.join(host.globalStorage, 'ledger.v1/shared');
    for (const name of fs.readdirSync(shared)) fs.truncateSync(path.join(shared, name), 9);
    await host.switchTo([...host.folders]);
    await host.call(...KEEP);
    assert.equal(accessOf(host), 'no workspace, network off');
    assert.match(host.notices().join(), /stored choices is damaged/);
  });
});

describe('the ledger', () => {
  it('is not written by listing tools, deciding calls or opening a window', async () => {
    const host = await startHost({
      servers: { s: await bareHttp(undefined, [tool('a')]) },
      rules: [],
    });
    await allowAlways(host, 's__a');
    const stored = () => contentsOf(path.join(host.globalStorage, 'ledger.v1'));
    const before = stored();
    await host.switchTo([...host.folders]);
    assert.equal(await runsUnasked(host, 's__a'), true);
    assert.deepEqual(stored(), before);
  });
});
