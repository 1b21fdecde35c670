/** The head of a PNG, which is all that anything here reads. */
export function png(width = 1, height = 1) {
  const bytes = Buffer.from('89504e470d0a1a0a0000000d49484452000000000000000008060000', 'hex');
  bytes.writeUInt32BE(width, 16);
  bytes.writeUInt32BE(height, 20);
  return { type: 'image' as const, mediaType: 'image/png', data: bytes.toString('base64') };
}
