// A Linux network namespace with no way out. A helper process inside it opens listening sockets and
// hands them to the extension host, which thus accepts the sandbox's connections itself.
import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket as UdpSocket } from 'node:dgram';
import type { Server } from 'node:net';
import { text } from 'node:stream/consumers';
import { findSystemProgram } from '../availability.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

/** It answers each request with the same id, and with the socket unless that could not be opened. */
const HELPER = `
const [ip] = process.argv.slice(1);
// With this route every IPv4 address is local, so that a connection to a bare address is caught too.
const route = 'route add local 0.0.0.0/0 dev lo'.split(' ');
const routed = ip && require('node:child_process').spawnSync(ip, route).status === 0;
process.on('message', ({ id, port, host, udp }) => {
  const socket = udp ? require('node:dgram').createSocket('udp4') : require('node:net').createServer();
  socket.on('error', () => process.send({ id }));
  socket[udp ? 'bind' : 'listen'](port, host, () =>
    process.send({ id, pid: process.pid, routed }, socket, () => socket.close()),
  );
});`;

export class NetworkNamespace {
  /** Whether every IPv4 address is local. This is known once a request has been answered. */
  routed = false;
  private readonly helper: ChildProcess;
  private readonly nsenter: string;
  private readonly waiting = new Map<number, (socket: unknown) => void>();
  private lastId = 0;
  private pid: number | undefined;
  /** Resolves to the helper's error output, once it has ended. */
  readonly ended: Promise<string>;

  constructor(bubblewrap: string) {
    const nsenter = findSystemProgram('nsenter');
    if (!nsenter)
      throw new WordedError(phrase('nsenter is not installed. It is in the package util-linux'));
    this.nsenter = nsenter;
    const options =
      '--unshare-user --uid 0 --gid 0 --unshare-net --cap-add ALL --dev-bind / / --die-with-parent';
    const node = [process.execPath, '-e', HELPER, findSystemProgram('ip') ?? ''];
    this.helper = spawn(bubblewrap, [...options.split(' '), '--', ...node], {
      cwd: '/',
      // In the desktop editor, this process's program is Electron.
      env: { ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.helper.on('error', () => undefined);
    this.helper.on(
      'message',
      ({ id, pid, routed }: { id: number; pid?: number; routed?: boolean }, socket) => {
        this.pid ??= pid;
        this.routed ||= Boolean(routed);
        this.waiting.get(id)?.(socket);
        this.waiting.delete(id);
      },
    );
    this.ended = this.helper.stderr ? text(this.helper.stderr) : Promise.resolve('');
    void this.ended.then(() => this.waiting.forEach((resolve) => resolve(undefined)));
  }

  /** Returns the words that run a program inside the namespace. */
  enter(): string[] {
    // The id of a helper that has ended could be another process's, in the user's own network.
    if (this.pid === undefined || !this.helper.connected)
      throw new WordedError(phrase('its network filter has ended.'));
    return [this.nsenter, '--preserve-credentials', '--user', '--net', '--target', `${this.pid}`];
  }

  /** Without a host, it listens on every address. Resolves to undefined if the port cannot be had. */
  listen(port: number, host?: string): Promise<Server | undefined> {
    return this.request({ port, host });
  }

  bindNameServer(): Promise<UdpSocket | undefined> {
    return this.request({ port: 53, host: '127.0.0.1', udp: true });
  }

  close(): void {
    this.helper.kill('SIGKILL');
  }

  private request<T>(message: object): Promise<T | undefined> {
    return new Promise((resolve) => {
      const id = ++this.lastId;
      this.waiting.set(id, resolve as (socket: unknown) => void);
      this.helper.send({ id, ...message }, (error) => error && resolve(undefined));
    });
  }
}
