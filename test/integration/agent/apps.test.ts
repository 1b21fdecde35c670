import assert from 'node:assert/strict';
import { AppCalls } from '../../../src/core/agent/app-calls.ts';
import { appServer } from '../../support/apps.ts';
import { chatsAsCrashed } from '../../support/apart/crash.ts';
import { startHost } from '../../support/host.ts';
import { until } from '../../support/scratch.ts';

const { signal } = new AbortController();

async function start() {
  const { entry, ran } = await appServer();
  const host = await startHost({
    servers: { s: entry, other: entry },
    rules: [{ tool: '*/show', action: 'allow' }],
  });
  await host.call('s__show', {});
  return { host, ran, calls: new AppCalls(host.agent, 's') };
}

describe("an app's calls", () => {
  it('and its tools, its resource and its data are kept from the model', async () => {
    const { host, calls } = await start();
    await host.answering({ type: 'call' }, () =>
      calls.call('refresh', { mine: 'secret-plan' }, signal),
    );
    assert.deepEqual(
      host.model.seen[0]!.tools.filter((name) => name.startsWith('s__')),
      ['s__erase', 's__online', 's__show', 's__think'],
    );
    assert.match((await host.call('s__refresh', {})).text, /There is no tool named/);
    assert.match((await host.call('read_result', { result: 2 })).text, /There is no result 2/);
    assert.doesNotMatch(JSON.stringify(host.model.bodies), /for the app|secret-plan|rows/);
  });

  it('get exactly one result, when a turn ends around them and when the window goes', async () => {
    const { host, calls } = await start();
    const first = calls.call('erase', {}, signal);
    await host.turn({ text: 'Meanwhile.' });
    await host.respond({ type: 'call' });
    assert.equal((await first).outcome, 'ok');
    void calls.call('erase', {}, signal);
    await host.question();
    host.reopen(chatsAsCrashed(host));
    assert.deepEqual(
      host.events('result').map(({ outcome }) => outcome),
      ['ok', 'ok', 'stopped'],
    );
    await calls.close();
  });

  it('are limited to ten waiting, which closing the app ends', async () => {
    const { host, ran, calls } = await start();
    const waiting = Array.from({ length: 10 }, () => calls.call('erase', {}, signal));
    await assert.rejects(calls.call('erase', {}, signal), /10 calls waiting/);
    await until(() => host.agent.chat.live.questions.length === 10);
    await calls.close();
    assert.ok((await Promise.all(waiting)).every(({ outcome }) => outcome === 'stopped'));
    assert.deepEqual([ran, host.agent.chat.live.questions], [['show'], []]);
  });
});
