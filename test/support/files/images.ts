import { crc32, deflateSync } from 'node:zlib';

/** A black PNG, with one bit per pixel. */
export function png(width = 1, height = 1) {
  const u32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer).reverse();
  const chunk = (type: string, ...data: Buffer[]) => {
    const body = Buffer.concat([Buffer.from(type), ...data]);
    return [u32(body.length - 4), body, u32(crc32(body))];
  };
  const bytes = Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    ...chunk('IHDR', u32(width), u32(height), Buffer.of(1, 0, 0, 0, 0)),
    ...chunk('IDAT', deflateSync(Buffer.alloc(height * (1 + Math.ceil(width / 8))))),
    ...chunk('IEND'),
  ]);
  return { type: 'image' as const, mediaType: 'image/png', data: bytes.toString('base64') };
}
