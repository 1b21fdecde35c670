import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { FILE_BYTES, TraceFile, WORKSPACE_BYTES } from '../../../src/core/chat/log/trace-file.ts';
import { scratch } from '../../support/scratch.ts';

const traceIn = (folder: string, id = 'chat') =>
  new TraceFile({ file: path.join(folder, 'a.jsonl'), id });
const exchange = (call: string, text = '{}') => ({
  call,
  at: 0,
  kind: 'sent' as const,
  label: 'ping',
  text,
});
const filesIn = (folder: string) =>
  fs
    .readdirSync(path.join(folder, 'traces.v1'))
    .map((name) => path.join(folder, 'traces.v1', name));
const bytesIn = (folder: string) =>
  filesIn(folder).reduce((sum, file) => sum + fs.statSync(file).size, 0);

describe("a chat's trace file", () => {
  it('gives back every request exactly, whatever each shares with the last', () => {
    const body = fc.string({
      unit: fc.constantFrom('a', 'a', '\n', '"', '😀', '😁'),
      maxLength: 6,
    });
    fc.assert(
      fc.property(fc.array(body), (bodies) => {
        const folder = scratch();
        const trace = traceIn(folder);
        bodies.forEach((body, step) => trace.addRequest(String(step), { to: 'model', body }));
        assert.deepEqual(
          bodies.map((_, step) => traceIn(folder).requestOf(String(step))?.body),
          bodies,
        );
      }),
      { numRuns: 60 },
    );
  });

  it('grows with the conversation, and not with its square', () => {
    const folder = scratch();
    const trace = traceIn(folder);
    for (let step = 1; step <= 100; step++)
      trace.addRequest(String(step), { to: 'model', body: 'x'.repeat(step * 1000) });
    assert.ok(bytesIn(folder) < 110_000);
  });

  it('drops its oldest records at its limit, and keeps the newest request whole', () => {
    const folder = scratch();
    const trace = traceIn(folder);
    for (let n = 0; n < 20; n++) {
      trace.addRequest(`step ${n}`, { to: 'model', body: 'y'.repeat(n + 1) });
      trace.addWireRecord(exchange(`call ${n}`, 'x'.repeat(2 ** 20)));
    }
    assert.ok(bytesIn(folder) <= 2 * FILE_BYTES);
    assert.deepEqual(
      [trace.wireRecordsOf('call 0').length, trace.wireRecordsOf('call 19').length],
      [0, 1],
    );
    assert.deepEqual(
      [trace.requestOf('step 0'), trace.requestOf('step 19')?.body],
      [undefined, 'y'.repeat(20)],
    );
  });

  it("makes room by removing the workspace's oldest trace, and no chat", () => {
    const folder = scratch({
      'a.jsonl': 'a chat',
      'traces.v1/old.jsonl': '',
      'traces.v1/recent.jsonl': '',
    });
    for (const [age, file] of filesIn(folder).entries()) {
      fs.truncateSync(file, WORKSPACE_BYTES / 2);
      fs.utimesSync(file, age, age);
    }
    traceIn(folder).addWireRecord(exchange('a'));
    assert.deepEqual(
      filesIn(folder).map((file) => path.basename(file)),
      ['chat.jsonl', 'recent.jsonl'],
    );
    assert.ok(fs.existsSync(path.join(folder, 'a.jsonl')));
  });

  it('reads past a record that was cut short', () => {
    const folder = scratch({ 'traces.v1/chat.jsonl': '\n{"call":"a","at":0,"ki' });
    traceIn(folder).addWireRecord(exchange('a'));
    assert.deepEqual(traceIn(folder).wireRecordsOf('a'), [exchange('a')]);
  });
});
