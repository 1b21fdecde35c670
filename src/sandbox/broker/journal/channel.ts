// The broker's end of the socket to the extension host. The broker's loop never yields, so this blocks.
import fs from 'node:fs';
import { CHANNEL_FD, type FromBroker, type ToBroker } from '../../journal/protocol.ts';

export class Channel {
  private readonly piece = Buffer.alloc(16_384);
  private unread = Buffer.alloc(0);

  /** A message that has been read from the socket already does not make it readable again. */
  get hasMessage(): boolean {
    return this.unread.includes('\n');
  }

  send(message: FromBroker): void {
    fs.appendFileSync(CHANNEL_FD, `${JSON.stringify(message)}\n`);
  }

  /** Waits for the next message, and leaves it to be taken. */
  peek(): ToBroker {
    while (!this.hasMessage) {
      const length = fs.readSync(CHANNEL_FD, this.piece);
      if (length === 0) throw new Error('the extension host has gone');
      this.unread = Buffer.concat([this.unread, this.piece.subarray(0, length)]);
    }
    return JSON.parse(this.unread.toString('utf8', 0, this.unread.indexOf('\n'))) as ToBroker;
  }

  take(): ToBroker {
    const message = this.peek();
    this.unread = this.unread.subarray(this.unread.indexOf('\n') + 1);
    return message;
  }
}
