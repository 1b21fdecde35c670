import assert from 'node:assert/strict';
import path from 'node:path';
import { apart, onSmallDisk } from '../support/apart/run.ts';
import { assertEachPathIn, COMMAND, FILES, windowOn } from '../support/apart/undo-jobs.ts';
import { contentsOf, reverseLast, undoAll } from '../support/disk.ts';
import { onlyOn, scratch, writeFiles } from '../support/scratch.ts';

/** With FAULT_RUNS=1000, the host is killed at every one of its writes. */
const POINTS = Math.ceil(Number(process.env.FAULT_RUNS ?? 40) / 7);
const overwrite = () => Promise.resolve('overwrite' as const);

function newProject() {
  const top = scratch();
  const project = path.join(top, 'project');
  writeFiles(project, FILES);
  return { top, project, before: contentsOf(project) };
}

/** Runs a job once to count its writes, and then has `attempt` kill it at points spread over them. */
async function atWrites(job: string, attempt: (run: (top: string) => Promise<void>) => unknown) {
  let writes = 0;
  await attempt(async (top) => void (writes = await apart<number>([], job, top, '0')));
  assert.ok(writes > 10);
  const stride = Math.max(1, writes / POINTS);
  for (let at = Math.ceil(stride / 2); at <= writes; at += stride)
    await attempt((top) =>
      assert.rejects(apart([], job, top, String(Math.floor(at))), { signal: 'SIGKILL' }),
    );
}

describe('receipts and undo', function () {
  this.timeout(900_000);
  before(function () {
    onlyOn(this, 'linux');
  });

  it('lose nothing when the host is killed during a call or its receipt', async () => {
    let recovered = 0;
    await atWrites('crashInCall', async (run) => {
      const { top, project, before } = newProject();
      await run(top);
      const host = await windowOn(top);
      await host.agent.recovered;
      if (host.events('receipt')[0]?.recovered) recovered++;
      await undoAll(host, overwrite);
      assert.deepEqual(contentsOf(project), before);
    });
    assert.ok(recovered > 0);
  });

  it('lose nothing when the host is killed during an undo, which can be finished or taken back', async () => {
    let round = 0;
    await atWrites('crashInUndo', async (run) => {
      const { top, project, before } = newProject();
      const first = await windowOn(top);
      await first.call('run_command', { command: COMMAND });
      await first.close();
      const after = contentsOf(project);
      await run(top);
      assertEachPathIn(project, before, after);

      const host = await windowOn(top);
      if (round++ % 2 === 1 && host.events('undo').length > 0) {
        await reverseLast(host, overwrite);
        assert.deepEqual(contentsOf(project), after);
      }
      await undoAll(host, overwrite);
      assert.deepEqual(contentsOf(project), before);
    });
  });

  it('lose nothing when the disk fills during a call or an undo', async () => {
    const disk = scratch();
    const outcomes = await apart<object>(onSmallDisk(disk, 2_000_000), 'fullDiskWithUndo', disk);
    assert.deepEqual(Object.keys(outcomes).sort(), [
      'call undone',
      'kept from changing it',
      'undo cut short',
      'undone at once',
    ]);
  });
});
