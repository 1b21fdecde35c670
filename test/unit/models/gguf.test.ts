import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { copyWithText } from '../../../scripts/gguf.ts';
import { bool, float, gguf, text } from '../../support/models/gguf.ts';
import { scratch } from '../../support/scratch.ts';

describe('changing a text in a GGUF file', () => {
  const fileWith = (pre: string) =>
    gguf({ tokens: text(['あ', 'pre']), scores: float([1, 2]), pre: text(pre), bos: bool(false) }, [
      { name: 'a', shape: [1, 3], values: Float32Array.of(1, 2, 3) },
      { name: 'b', shape: [1], values: Float32Array.of(4) },
    ]);
  async function changed(file: Buffer | string, key: string, value: string) {
    const folder = scratch({ from: file });
    await copyWithText(path.join(folder, 'from'), path.join(folder, 'to'), key, value);
    return fs.readFileSync(path.join(folder, 'to'));
  }

  it('gives the file that would have been written with it, at every padding', async () => {
    for (let length = 0; length <= 40; length++) {
      const value = 'x'.repeat(length);
      assert.deepEqual(await changed(fileWith('default'), 'pre', value), fileWith(value));
    }
  });

  it('refuses another kind of file, and a key that holds no text', async () => {
    await assert.rejects(changed('{}', 'pre', 'x'), /is not a GGUF file/);
    await assert.rejects(changed(fileWith('default'), 'bos', 'x'), /has no text named bos/);
  });
});
