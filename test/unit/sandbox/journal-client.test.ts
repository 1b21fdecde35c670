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
  const seals = { requested: 0, confirmed: 0 };
  const channel = new Duplex({
    read: () => undefined,
    write: (_line, _encoding, done) => (seals.requested++, done()),
  });
  const client = new JournalClient(ownerNamed('idle'), { folder: path.join(root, 'first') }, '');
  client.forLaunch().attach(channel);
  return {
    client,
    call: ownerNamed('call'),
    recorded,
    announceChange: () => channel.push('{"type":"changed"}\n'),
    touch: (epoch: string) => fs.mkdirSync(path.join(root, epoch)),
    requested: (wanted: number) => until(() => seals.requested === wanted),
    confirmSeal: async () => {
      await until(() => seals.requested > seals.confirmed);
      seals.confirmed++;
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

  it('gives a call the epoch that a full disk had no folder for until its seal', async () => {
    const { client, call, recorded, touch, announceChange, confirmSeal, requested } = connect();
    const running = client.during(call, async () => {
      await confirmSeal();
      announceChange();
      await setImmediate();
    });
    await requested(2);
    touch('call-0');
    await confirmSeal();
    await running;
    assert.deepEqual(recorded, ['call got call-0']);
  });
});
