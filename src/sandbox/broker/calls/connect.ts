// Notes the connections that the network filter never sees, because nothing listens on their port in
// the sandbox's network. The kernel refuses them, and they would otherwise leave no trace.
import fs from 'node:fs';
import { cString } from '../../journal/file-names.ts';
import { sys } from '../linux/libc.ts';
import type { Request } from '../linux/request.ts';

const [AF_INET, AF_INET6] = [2, 10];
const [IPV4_LENGTH, IPV6_LENGTH] = [16, 28];
const LISTENING = '0A';
const MAX_LOG_BYTES = 2 ** 20;

export class ConnectionLog {
  /** The kernel's table of sockets is slow to read, so a port is not looked up again once it was open. */
  private readonly open = new Set<number>();
  private readonly closed = new Set<number>();

  constructor(private readonly file: string) {}

  /** Appends `closed <port> <address>`, or `open <port>` when a port that was closed has come to life. */
  noteConnect(request: Request): void {
    const length = Math.min(request.int(2), IPV6_LENGTH);
    if (length < IPV4_LENGTH) return;
    const bytes = request.bytes(1, length);
    const [address, port] = [addressIn(bytes), bytes.readUInt16BE(2)];
    if (!address || this.open.has(port) || !isTcp(request)) return;
    if (isListening(request.thread, port)) return this.noteOpen(port);
    this.closed.add(port);
    this.append(`closed ${port} ${address}`);
  }

  /** A test suite listens on thousands of ports, each of which would otherwise be looked up. */
  noteListen(request: Request): void {
    const address = Buffer.alloc(IPV6_LENGTH);
    const length = Buffer.from(Uint32Array.of(address.length).buffer);
    request.borrow(0, (socket) => sys.getsockname(socket, address, length));
    if (addressIn(address)) this.noteOpen(address.readUInt16BE(2));
  }

  private noteOpen(port: number): void {
    this.open.add(port);
    if (this.closed.delete(port)) this.append(`open ${port}`);
  }

  private append(line: string): void {
    if (fs.statSync(this.file).size < MAX_LOG_BYTES) fs.appendFileSync(this.file, `${line}\n`);
  }
}

function addressIn(bytes: Buffer): string | undefined {
  const family = bytes.readUInt16LE();
  if (family === AF_INET) return bytes.subarray(4, 8).join('.');
  if (family !== AF_INET6 || bytes.length < 24) return undefined;
  return bytes.toString('hex', 8, 24).replace(/.{4}(?!$)/g, '$&:');
}

function isTcp(request: Request): boolean {
  const socket = cString(`/proc/${request.thread}/fd/${request.int(0)}`);
  const name = Buffer.alloc(32);
  sys.getxattr(socket, cString('system.sockprotoname'), name, name.length);
  return name.toString('latin1').startsWith('TCP');
}

function isListening(thread: number, port: number): boolean {
  const row = new RegExp(`:${port.toString(16).padStart(4, '0')} \\S+ ${LISTENING} `, 'i');
  return ['tcp6', 'tcp']
    .map((table) => `/proc/${thread}/net/${table}`)
    .some((table) => fs.existsSync(table) && row.test(fs.readFileSync(table, 'latin1')));
}
