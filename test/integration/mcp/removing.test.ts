import assert from 'node:assert/strict';
import { dataOf } from '../../../src/core/servers/stored-data.ts';
import { inputSlot } from '../../../src/mcp/config/find-inputs.ts';
import { startHost, type Host } from '../../support/host.ts';
import { scratch } from '../../support/scratch.ts';
import { AUTHORED, authoredServer } from '../../support/servers/authored.ts';
import { vaultOn } from '../../support/vault.ts';
import { permissionsIn } from '../../support/choices.ts';

describe("a removed server's data", () => {
  it('is deleted kind by kind, without what another server uses', async () => {
    const appends = `const fs = await import('node:fs'), file = process.env.HOME + '/n';
      fs.appendFileSync(file, 'x'); return text(fs.readFileSync(file, 'utf8'));`;
    const folder = scratch({ 'server.mjs': authoredServer([{ name: 'keep' }], appends) });
    const host: Host = await startHost({
      folders: [folder],
      servers: {
        a: { ...AUTHORED, env: { OWN: '${input:own}', SHARED: '${input:shared}' } },
        b: { ...AUTHORED, env: { SHARED: '${input:shared}' } },
      },
      rules: [],
      input: (_, { slot }) => Promise.resolve(host.vault.get(slot)),
    });
    for (const id of ['own', 'shared']) host.vault.set(inputSlot(id), `dummy-${id}-value`);
    const keep = (name: string) =>
      host.answering({ type: 'call', scope: 'workspace' }, () => host.call(`${name}__keep`, {}));
    await keep('a');
    await keep('b');

    const server = host.servers.named('a')!;
    const data = await dataOf(server, host, vaultOn(host.vault));
    assert.deepEqual(
      data.map(({ kind }) => kind),
      ['secrets', 'grants', 'home'],
    );
    await server.stop('idle');
    for (const each of data) await each.remove();
    assert.deepEqual(await dataOf(server, host, vaultOn(host.vault)), []);
    assert.deepEqual(
      [[...host.vault.keys()], permissionsIn(host).map((grant) => grant.server)],
      [[inputSlot('shared')], ['b']],
    );
    assert.equal((await keep('b')).text, 'xx');
  });
});
