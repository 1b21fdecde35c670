import assert from 'node:assert/strict';
import { textOf } from '../../../src/core/chat/events.ts';
import { startHost, type Options } from '../../support/host.ts';
import { until } from '../../support/scratch.ts';
import { everythingOver, filesystem } from '../../support/servers/entries.ts';
import { buildCatalog } from '../../../src/core/agent/toolbox.ts';

const CALLS: Record<string, [args: object, expected: RegExp]> = {
  echo: [{ message: '日本語' }, /Echo: 日本語/],
  'get-annotated-message': [{ messageType: 'success', includeImage: true }, /successfully/],
  'get-env': [{}, /"(PATH|PORT)"/],
  'get-resource-links': [{ count: 2 }, /Resource link: .*<demo:/],
  'get-resource-reference': [{ resourceType: 'Blob', resourceId: 2 }, /Resource 2/],
  'get-roots-list': [{}, /file:\/\/\/.*rb-/],
  'get-structured-content': [{ location: 'Chicago' }, /^\{"temperature":\d+[^{]*$/],
  'get-sum': [{ a: 2, b: 3 }, /is 5/],
  'get-tiny-image': [{}, /MCP logo/],
  'gzip-file-as-resource': [{ data: 'data:text/plain,hello' }, /Resource link: .*\.gz/],
  'simulate-research-query': [{ topic: 'python', ambiguous: true }, /Research Report: python/],
  'toggle-simulated-logging': [{}, /Started/],
  'toggle-subscriber-updates': [{}, /Started/],
  'trigger-elicitation-request': [{}, /Name: Ada/],
  'trigger-long-running-operation': [{ duration: 0.2, steps: 2 }, /completed/],
  'trigger-sampling-request': [{ prompt: 'Hi' }, /By hand/],
  'trigger-url-elicitation': [{ url: 'https://example.com/in' }, /completed|accept/],
  list_resources: [{}, /architecture\.md/],
  read_resource: [{ uri: 'demo://resource/dynamic/text/1' }, /Resource 1/],
};

const dialogs: Options['dialogs'] = {
  confirmSampling: () => Promise.resolve('allow'),
  openPage: () => Promise.resolve('accept'),
  fillForm: ({ fields: [first] }) =>
    Promise.resolve({
      action: 'accept',
      content: { [first!.key]: first?.type === 'choice' ? first.choices[0]!.value : 'Ada' },
    }),
};

for (const transport of ['stdio', 'streamableHttp', 'sse'] as const) {
  describe(`server-everything over ${transport}`, () => {
    it('runs every one of its tools', async () => {
      const host = await startHost({ servers: { s: await everythingOver(transport) }, dialogs });
      const server = await host.servers.ready('s');
      const names = () =>
        [...buildCatalog(host.agent, 'model').values()]
          .filter(({ builtIn }) => !builtIn)
          .map(({ name }) => name);
      // It adds some once it knows what the client can do.
      await until(() => names().includes('trigger-sampling-request'));
      assert.deepEqual(names().sort(), Object.keys(CALLS).sort());
      assert.equal(
        server.state.type === 'ready' && server.state.run.session.era,
        transport === 'sse' ? 'sse' : 'legacy',
      );

      host.model.play({ text: 'By hand' });
      for (const [name, [args, expected]] of Object.entries(CALLS)) {
        await host.run(`s__${name}`, { ...args });
        const { outcome, parts } = host.events('result').at(-1)!;
        assert.match(textOf(parts), expected, `${name}: ${textOf(parts)}`);
        assert.equal(outcome, 'ok', name);
      }
    });
  });
}

describe('a server that asks for its roots as it starts', () => {
  it('begins no chat', async () => {
    const host = await startHost({ servers: { s: filesystem } });
    await host.servers.ready('s');
    await until(() => host.log.some((line) => line.includes('from MCP roots')));
    assert.deepEqual(host.agent.chat.events, []);
  });
});
