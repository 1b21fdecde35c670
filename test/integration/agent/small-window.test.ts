import assert from 'node:assert/strict';
import { startHost } from '../../support/host.ts';
import { basics, weather } from '../../support/servers/entries.ts';

describe('a model with a window of 8,192 tokens', () => {
  const override = { window: 8192 };

  it("gets the examples' tools without a search, and a short prompt", async () => {
    const host = await startHost({ override, servers: { basics, weather: await weather() } });
    await host.turn({ text: 'Hi.' });
    const { tools, system } = host.model.seen[0]!;
    assert.deepEqual(tools, [
      ...['edit_file', 'list_files', 'read_file', 'run_command', 'search_files', 'write_file'],
      ...['basics__calculator', 'basics__greeting', 'weather__get_weather'],
    ]);
    assert.match(system, /Commands run in/);
    assert.doesNotMatch(system, /Its access|sandbox/);
  });

  it('gets the tools for background commands once it has started one', async () => {
    const rules = [{ tool: 'workspace/run_command', action: 'allow' }];
    const host = await startHost({ override, rules });
    await host.turn(
      { calls: [['run_command', { command: 'true' }]] },
      { calls: [['run_command', { command: 'true', background: true }]] },
      { text: 'Started.' },
    );
    assert.deepEqual(
      host.model.seen.map(({ tools }) => tools.filter((name) => /^(read_o|stop_)/.test(name))),
      [[], [], ['read_output', 'stop_command']],
    );
  });
});
