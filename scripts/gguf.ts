// Changes a text in the metadata of a GGUF file, whose format is described at
// https://github.com/ggml-org/ggml/blob/master/docs/gguf.md
import { createReadStream, createWriteStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';

/** A header is mostly the vocabulary, which takes a few megabytes. */
const MAX_HEADER = 64 * 2 ** 20;
const DEFAULT_ALIGNMENT = 32;
const [STRING, ARRAY] = [8, 9];
/** The bytes of a value of each other type, by the type's number. */
const SIZES = [1, 1, 2, 2, 4, 4, 4, 1, undefined, undefined, 8, 8, 8];

interface Header {
  /** Each metadata value's type, and where its bytes lie. */
  values: Map<string, { type: number; start: number; end: number }>;
  end: number;
}

/** Copies a file, with `text` as the value of `key`. */
export async function copyWithText(
  from: string,
  to: string,
  key: string,
  text: string,
): Promise<void> {
  const bytes = await buffer(createReadStream(from, { end: MAX_HEADER }));
  if (bytes.toString('latin1', 0, 4) !== 'GGUF') throw new Error(`${from} is not a GGUF file.`);
  const { values, end } = readHeader(bytes);
  const old = values.get(key);
  if (old?.type !== STRING) throw new Error(`${from} has no text named ${key}.`);

  const length = Buffer.alloc(8);
  length.writeBigUInt64LE(BigInt(Buffer.byteLength(text)));
  const header = Buffer.concat([
    bytes.subarray(0, old.start),
    length,
    Buffer.from(text),
    bytes.subarray(old.end, end),
  ]);
  // The tensors begin at the first aligned offset after the header, so its padding changes too.
  const own = values.get('general.alignment');
  const alignment = own ? bytes.readUInt32LE(own.start) : DEFAULT_ALIGNMENT;
  const aligned = (offset: number): number => Math.ceil(offset / alignment) * alignment;
  await writeFile(to, Buffer.concat([header], aligned(header.length)));
  await pipeline(
    createReadStream(from, { start: aligned(end) }),
    createWriteStream(to, { flags: 'a' }),
  );
}

function readHeader(bytes: Buffer): Header {
  // The magic word and the version come first.
  let at = 8;
  const take = (size: number): Buffer => bytes.subarray(at, (at += size));
  const u32 = (): number => take(4).readUInt32LE();
  const u64 = (): number => Number(take(8).readBigUInt64LE());
  const skipValue = (type: number): void => {
    if (type === ARRAY) {
      const itemType = u32();
      for (let left = u64(); left > 0; left--) skipValue(itemType);
      return;
    }
    const size = type === STRING ? u64() : SIZES[type];
    if (size === undefined) throw new Error(`GGUF has no value of type ${type}.`);
    take(size);
  };

  const [tensorCount, valueCount] = [u64(), u64()];
  const values: Header['values'] = new Map();
  for (let left = valueCount; left > 0; left--) {
    const [key, type, start] = [take(u64()).toString(), u32(), at];
    skipValue(type);
    values.set(key, { type, start, end: at });
  }
  for (let left = tensorCount; left > 0; left--) {
    // A tensor has a name, a list of dimensions, a type and an offset.
    skipValue(STRING);
    take(8 * u32() + 4 + 8);
  }
  return { values, end: at };
}
