import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { serializeMessage } from '@modelcontextprotocol/client';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import type { Command } from '../../sandbox/process/command.ts';
import { MAX_MESSAGE_BYTES, MAX_SCANNED_LINE, TOO_LARGE } from './message-limits.ts';
import { messagesIn } from './read-messages.ts';
import { errorExcerpt, MAX_EXCERPT } from '../../base/errors/excerpt.ts';
import { readLines } from '../../base/read-lines.ts';
import { spawnLaunch, whyNotStarted } from '../../sandbox/process/spawn.ts';
import { redactStart, type Redact } from '../../base/redact.ts';
import { innerGroupOf, killSandbox, killTree, signalGroup } from '../../sandbox/process/tree.ts';
import { phrase } from '../../base/l10n/translate.ts';
import type { Warn } from '../mend/warnings.ts';

const GRACE_MS = 500;

/**
 * A server as a child process. Unlike the SDK's transport, it ends the whole process tree and
 * can say why the server went away.
 */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;

  /** Why the server is gone, once it has gone. */
  cause: string | undefined;
  private child: ChildProcess | undefined;
  private closing: Promise<void> | undefined;
  private closed: Promise<unknown> | undefined;
  private stderrTail = '';

  constructor(
    private readonly launch: Command,
    private readonly log: (line: string) => void,
    private readonly warn: Warn,
    private readonly redact: Redact,
  ) {}

  get pid(): number | undefined {
    return this.child?.pid;
  }

  async start(): Promise<void> {
    const child = spawnLaunch({
      ...this.launch,
      env: { ...getDefaultEnvironment(), ...this.launch.env },
    });
    this.child = child;
    child.on(
      'error',
      ({ code = '' }: NodeJS.ErrnoException) => (this.cause ??= whyNotStarted(code, this.launch)),
    );
    child.stdin.on('error', (error) => this.onerror?.(error));
    this.readMessages(child.stdout);
    this.readLog(child.stderr);
    // Children that outlive the server would hold its pipes open, and `close` would never come.
    child.on('exit', () => void this.close());
    child.on('close', (code, signal) => {
      const how = signal
        ? phrase('it was ended by {signal}', { signal })
        : phrase('it exited with code {code}', { code: code ?? 0 });
      const output = errorExcerpt(this.redact(this.stderrTail));
      this.cause ??= output
        ? `${how}. ${phrase('Its last output:\n{output}', { output })}`
        : `${how}.`;
      this.onclose?.();
    });
    this.closed = new Promise((resolve) => child.on('close', resolve));
    // A process that has an id has started, and one that has none is about to report why.
    if (child.pid === undefined) await once(child, 'spawn');
  }

  send(message: JSONRPCMessage): Promise<void> {
    // A failed write means that the server has gone, which `onclose` reports with the cause.
    return new Promise((resolve) =>
      this.child?.stdin?.write(serializeMessage(message), () => resolve()),
    );
  }

  close(): Promise<void> {
    return (this.closing ??= this.end());
  }

  /** Ends the process in the specification's order: end of input, then SIGTERM, then SIGKILL. */
  private async end(): Promise<void> {
    const { child, pid } = this;
    if (!child || pid === undefined) return;
    const running = (): boolean => child.exitCode === null && child.signalCode === null;
    const grace = async (alive: () => boolean): Promise<void> => {
      for (let waited = 0; waited < GRACE_MS && alive(); waited += 10) await sleep(10);
    };
    child.stdin?.end();
    await grace(running);
    if (process.platform === 'win32') {
      if (running()) await killTree(pid);
    } else {
      const hasBroker = this.launch.attach !== undefined;
      const leader = this.launch.pipe ? (innerGroupOf(pid) ?? (!hasBroker && pid)) : pid;
      if (leader && signalGroup(leader, 'SIGTERM')) await grace(() => signalGroup(leader, 0));
      await (hasBroker ? killSandbox(child) : killTree(pid));
    }
    // A child that left the group may still hold the pipes.
    setTimeout(() => child.stdio.forEach((pipe) => pipe?.destroy()), GRACE_MS).unref();
    // The SDK's client accepts another transport only after this one has reported that it closed.
    await this.closed;
  }

  private readMessages(stdout: Readable): void {
    readLines(stdout, MAX_MESSAGE_BYTES, (line, whole) => {
      if (!whole) {
        this.cause ??= TOO_LARGE;
        return void this.close();
      }
      const messages = messagesIn(line, this.warn);
      for (const message of messages) this.onmessage?.(message);
      if (messages.length > 0) return;
      this.log(line);
      if (line.trim())
        this.warn(phrase('It writes text to stdout that is not JSON-RPC. Write logs to stderr.'));
    });
  }

  private readLog(stderr: Readable): void {
    // A character takes up to three bytes.
    readLines(stderr, 3 * MAX_SCANNED_LINE, (line, whole) => {
      // The end of a line that was cut may be half of a secret.
      const kept = whole ? line : redactStart(line, MAX_EXCERPT, this.redact);
      this.stderrTail = `${this.stderrTail}\n${kept}`.slice(-MAX_SCANNED_LINE);
      this.log(line);
    });
  }
}
