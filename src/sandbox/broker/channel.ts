// The broker's end of a socket to the extension host, which carries lines of JSON. The broker's loop
// never yields, so this blocks.
import fs from 'node:fs';

export class Channel<Received, Sent> {
  private readonly piece = Buffer.alloc(65_536);
  private unread = Buffer.alloc(0);

  constructor(private readonly fd: number) {}

  /** A message that has been read from the socket already does not make it readable again. */
  get hasMessage(): boolean {
    return this.unread.length > 0 && this.unread.includes('\n');
  }

  send(message: Sent): void {
    fs.appendFileSync(this.fd, `${JSON.stringify(message)}\n`);
  }

  /** Waits for the next message, and leaves it to be taken. */
  peek(): Received {
    while (!this.hasMessage) {
      const length = fs.readSync(this.fd, this.piece);
      if (length === 0) throw new Error('the extension host has gone');
      this.unread = Buffer.concat([this.unread, this.piece.subarray(0, length)]);
    }
    return JSON.parse(this.unread.toString('utf8', 0, this.unread.indexOf('\n'))) as Received;
  }

  take(): Received {
    const message = this.peek();
    this.unread = this.unread.subarray(this.unread.indexOf('\n') + 1);
    return message;
  }
}
