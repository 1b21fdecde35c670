// The rest of the protocol, over every transport and era.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { textOf } from '../../../src/core/chat/events.ts';
import { partsOfPrompt } from '../../../src/core/tools/content.ts';
import { callServerTool, withSession } from '../../../src/mcp/requests.ts';
import { startHost, type Options } from '../../support/host.ts';
import { until } from '../../support/scratch.ts';
import { library, WIRES } from '../../support/servers/entries.ts';
import { markTools } from '../../../src/core/permissions/switches.ts';

const { signal } = new AbortController();

for (const [transport, era] of WIRES) {
  describe(`a ${era} library over ${transport}`, () => {
    const start = async (options: Options = {}) => {
      const host = await startHost({ ...options, servers: { s: await library(transport, era) } });
      return { host, server: await host.servers.ready('s') };
    };

    it('lets the model list and read its resources, through the gate', async () => {
      const { host } = await start();
      assert.equal(
        (await host.call('s__list_resources', {})).text,
        'lib://note.md | note\nTemplate: lib://city/{name} | city',
      );
      assert.equal(
        (await host.call('s__read_resource', { uri: 'lib://city/Kobe' })).text,
        '[Resource <lib://city/Kobe>]\nAbout Kobe',
      );
      assert.equal((await host.call('s__read_resource', { uri: 'lib://none' })).outcome, 'error');
      host.settings.rules = [{ tool: 's/read_resource', args: { uri: 'note' }, action: 'deny' }];
      assert.equal(
        (await host.call('s__read_resource', { uri: 'lib://note.md' })).outcome,
        'denied',
      );
    });

    it('tells of updates and logs, completes arguments, and gives prompts', async () => {
      const { host, server } = await start();
      let updates = 0;
      server.follow('lib://note.md', () => updates++);
      await until(
        async () =>
          (await host.call('s__write_note', { text: 'New' })).outcome === 'ok' && updates > 0,
      );
      assert.ok(host.log.includes('s: warning: the note changed'), host.log.join());

      const question = {
        ref: { type: 'ref/prompt', name: 'trip' },
        argument: { name: 'city', value: 'K' },
      } as const;
      assert.deepEqual(
        await withSession(server, signal, (session) => session.complete(question, signal)),
        ['Kyoto', 'Kobe'],
      );
      const prompt = await withSession(server, signal, (session) =>
        session.prompt('trip', { city: '東京' }, { signal }),
      );
      host.model.play({ text: 'Gladly.' });
      await host.agent.send('', [
        { kind: 'prompt', label: 's:trip', parts: partsOfPrompt(prompt) },
      ]);
      assert.equal(host.model.seen.at(-1)?.user.at(-1), 'Plan some days in 東京.');
    });

    it('gets every kind of result to the model, in a form that it takes', async () => {
      const { host } = await start();
      await host.call('s__media', {});
      const { results, images } = host.model.seen.at(-1)!;
      assert.equal(images, 1);
      assert.deepEqual(results[0]?.trim().split('\n'), [
        'Here.',
        '[Audio (audio/wav), which cannot be passed on.]',
        '[Resource link: note <lib://note.md>]',
        '[Resource <lib://a.txt>]',
        'Embedded',
        '[Binary resource <lib://a.zip> (application/zip), which cannot be passed on.]',
        '{"degrees":3}',
      ]);
    });

    if (era === 'legacy') {
      it('carries a message of 63 MB, and fails the call of a larger one', async function () {
        this.timeout(90_000);
        const { server } = await start();
        const bulk = (megabytes: number) =>
          callServerTool(
            server,
            server.listing!.tools.find(({ name }) => name === 'bulk')!,
            { megabytes },
            { signal },
          );
        const {
          content: [block],
        } = await bulk(63);
        assert.equal(block?.type === 'text' && block.text.length, 63 * 2 ** 20);
        await assert.rejects(bulk(65), /a message larger than 64 MB/);
        assert.equal((await bulk(0)).content.length, 1);
      });
      return;
    }

    it('runs a task that asks a question, and cancels one on Stop', async () => {
      const { host } = await start({
        dialogs: { fillForm: () => Promise.resolve({ action: 'decline' }) },
      });
      assert.equal((await host.call('s__task', {})).text, '{"question":{"action":"decline"}}');

      const cancelled = path.join(host.folders[0]!, 'cancelled');
      void host.turn({ calls: [['s__task', { cancelled }]] });
      await until(() => host.agent.chat.live.progress[0]?.message === 'Digging');
      await host.agent.stop();
      await until(() => fs.existsSync(cancelled));
    });
  });
}

describe('a tool that is run by hand', () => {
  it('passes the gate with no model, also when it is switched off, and stays unknown to the model', async () => {
    const host = await startHost({
      rules: [{ tool: 's/write_note', args: { text: '^a$' }, action: 'deny' }],
      servers: { s: await library('stdio', 'legacy') },
    });
    await host.servers.startAll();
    markTools(host.ledger, 'off', { name: 's' }, ['write_note'], true);
    await host.run('s__write_note', { text: 'a' });
    await host.run('s__write_note', { text: 'b' });
    await host.run('s__write_note', {});
    assert.deepEqual(
      host.events('result').map(({ outcome }) => outcome),
      ['denied', 'ok', 'error'],
    );
    assert.match(textOf(host.events('result')[0]!.parts), /rule/);
    assert.equal(textOf(host.events('result')[1]!.parts), 'written');
    assert.equal(host.model.seen.length, 0);

    await host.turn({ text: 'Hi.' });
    assert.doesNotMatch(JSON.stringify(host.model.bodies), /write_note|written/);
  });
});
