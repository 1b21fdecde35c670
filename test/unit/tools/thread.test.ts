import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { runOnThread, stopThread } from '../../../src/core/tools/files/thread-client.ts';
import { defer, scratch } from '../../support/scratch.ts';

/** Stands in for a reader that a large workbook would take past its memory, and counts its tries. */
const READER = `
  import fs from 'node:fs';
  import { parentPort } from 'node:worker_threads';
  parentPort.on('message', ({ sources }) => {
    const at = sources.findIndex(({ real }) => real.endsWith('.xlsx'));
    if (at < 0) return parentPort.postMessage({ outcomes: sources.map(() => ({ text: 'read' })) });
    fs.appendFileSync(new URL('tries', import.meta.url), '+');
    throw Object.assign(new Error(), { code: 'ERR_WORKER_OUT_OF_MEMORY' });
  });`;

describe('a document that was too much for the thread', () => {
  it('is not tried again until it changes, and the other files are still read', async () => {
    const folder = scratch({ 'reader.mjs': READER, 'a.xlsx': 'large', 'b.txt': '' });
    const at = (name: string) => path.join(folder, name);
    stopThread();
    defer(stopThread);
    async function triesAfterReading() {
      const sources = ['a.xlsx', 'b.txt'].map((name) => ({ real: at(name), encodings: [] }));
      const [workbook, other] = await runOnThread(
        pathToFileURL(at('reader.mjs')),
        { sources, secrets: [] },
        new AbortController().signal,
      );
      assert.match(inEnglish(workbook!.why!), /needs more than 1024 MB/);
      assert.equal(other!.text, 'read');
      return fs.readFileSync(at('tries'), 'utf8');
    }
    assert.deepEqual([await triesAfterReading(), await triesAfterReading()], ['+', '+']);
    fs.appendFileSync(at('a.xlsx'), 'r');
    assert.equal(await triesAfterReading(), '++');
  });
});
