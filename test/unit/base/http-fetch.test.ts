import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { httpFetch } from '../../../src/base/http-fetch.ts';
import { listen } from '../../support/scratch.ts';

describe('httpFetch', () => {
  async function answered(encoding: string, body: Buffer) {
    const { url } = await listen((_, response) =>
      response.setHeader('content-encoding', encoding).end(body),
    );
    return (await httpFetch(url)).text();
  }

  it('reads a compressed body, and fails on one that is cut short', async () => {
    const ENCODERS = { gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync };
    for (const [encoding, compress] of Object.entries(ENCODERS)) {
      assert.equal(await answered(encoding, compress('会議')), '会議');
      await assert.rejects(answered(encoding, compress('会議').subarray(0, -3)), /unexpected end/);
    }
  });

  it('ends all the requests that share a signal, without listening to it for each', async () => {
    const { url } = await listen((_, response) => response.flushHeaders());
    const stop = new AbortController();
    const responses = await Promise.all(
      Array.from({ length: 12 }, () => httpFetch(url, { signal: stop.signal })),
    );
    assert.deepEqual(getEventListeners(stop.signal, 'abort'), []);
    stop.abort(new Error('Stopped.'));
    for (const response of responses) await assert.rejects(response.text(), /Stopped/);
  });
});
