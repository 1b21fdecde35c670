/**
 * Holds a text's bytes, of which only the end changes. A chat's requests are such texts, and a new
 * buffer for each would cost a twentieth of a step in page faults and garbage.
 */
export class GrowingBuffer {
  /** Lower this to drop the end. */
  length = 0;
  private storage = Buffer.alloc(0);

  /** These are not a copy, so a later `append` can change them. */
  get bytes(): Buffer<ArrayBuffer> {
    return this.storage.subarray(0, this.length);
  }

  append(text: string): void {
    const end = this.length + Buffer.byteLength(text);
    if (end > this.storage.length) this.storage = Buffer.concat([this.bytes], 2 * end);
    this.length += this.storage.write(text, this.length);
  }
}
