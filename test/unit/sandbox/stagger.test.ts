import assert from 'node:assert/strict';
import os from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { awaitTurn } from '../../../src/sandbox/process/stagger.ts';

describe('more sandboxes than cores, asked for at once', () => {
  it('do not all begin at once, and each begins in order though none finishes', async () => {
    const asked = Array.from({ length: os.availableParallelism() + 1 }, (_, n) => n);
    const begun: number[] = [];
    const turns = asked.map((n) => awaitTurn().then(() => begun.push(n)));
    await setImmediate();
    assert.ok(begun.length < asked.length);
    await Promise.all(turns);
    assert.deepEqual(begun, asked);
  });
});
