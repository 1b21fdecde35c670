import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { JournalClient, type JournalOwner } from '../../../src/sandbox/journal/client.ts';
import { scratch, until } from '../../support/scratch.ts';

/** The test plays the broker, so that it decides when a seal is confirmed. */
function connect() {
  const root = scratch();
  const recorded: string[] = [];
  let count = 0;
  const ownerNamed = (name: string): JournalOwner => ({
    nextEpoch: () => Promise.resolve({ folder: path.join(root, `${name}-${count++}`) }),
    record: ({ folder }) =>
      Promise.resolve(void recorded.push(`${name} got ${path.basename(folder)}`)),
    ask: () => assert.fail(),
    watch: () => assert.fail(),
  });
  const seals: string[] = [];
  const channel = new Duplex({
    read: () => undefined,
    write: (line: Buffer, _, done) => (seals.push(line.toString()), done()),
  });
  const client = new JournalClient(ownerNamed('idle'), { folder: path.join(root, 'first') }, '');
  client.forLaunch().attach(channel);
  return {
    client,
    call: ownerNamed('call'),
    recorded,
    touch: (epoch: string) => fs.mkdirSync(path.join(root, epoch)),
    confirmSeal: async () => {
      await until(() => seals.shift());
      channel.push('{"type":"sealed"}\n');
    },
  };
}

describe("the host's end of a journal", () => {
  it('waits for no seal around a call that changes nothing, and reports a change that slips in', async () => {
    const { client, call, recorded, touch, confirmSeal } = connect();
    await client.during(call, async () => {
      touch('first0');
      await confirmSeal();
    });
    touch('call-0');
    await confirmSeal();
    await until(() => recorded.length === 2);
    assert.deepEqual(recorded, ['idle got first0', 'idle got call-0']);
  });

  it('waits for the seals of epochs with changes, and gives each to its owner', async () => {
    const { client, call, recorded, touch, confirmSeal } = connect();
    touch('first0');
    const running = client.during(call, () => {
      recorded.push('the call ran');
      return Promise.resolve(touch('call-0'));
    });
    await setImmediate();
    assert.deepEqual(recorded, []);
    await confirmSeal();
    await confirmSeal();
    await running;
    assert.deepEqual(recorded, ['idle got first0', 'the call ran', 'call got call-0']);
  });
});
