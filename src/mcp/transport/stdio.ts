import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { serializeMessage } from '@modelcontextprotocol/client';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import type { Command } from '../../sandbox/process/command.ts';
import { MAX_MESSAGE_BYTES, MAX_SCANNED_LINE, TOO_LARGE } from './message-limits.ts';
import { messagesIn } from './read-messages.ts';
import { errorExcerpt, MAX_EXCERPT } from '../../base/errors/excerpt.ts';
import { readLines } from '../../base/read-lines.ts';
import { whyNotStarted } from '../../sandbox/process/spawn.ts';
import { redactStart, type Redact } from '../../base/redact.ts';
import { ProcessTree } from '../../sandbox/process/tree.ts';
import { decodeByCodePage } from '../../sandbox/windows/code-page.ts';
import { phrase, sentence, words, type Words } from '../../base/l10n/phrase.ts';
import type { Warn } from '../mend/warnings.ts';

/** The specification's order is the end of input, then SIGTERM, then SIGKILL. */
const PATIENCE = { graceMs: 500, drainMs: 500 };

/**
 * A server as a child process. Unlike the SDK's transport, it ends the whole process tree and
 * can say why the server went away.
 */
export class ProcessTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;

  /** Why the server is gone, once it has gone. */
  cause: Words | undefined;
  private tree: ProcessTree | undefined;
  private stderrTail = '';

  constructor(
    private readonly launch: Command,
    private readonly log: (line: string) => void,
    private readonly warn: Warn,
    private readonly redact: Redact,
  ) {}

  get pid(): number | undefined {
    return this.tree?.child.pid;
  }

  async start(): Promise<void> {
    const env = { ...getDefaultEnvironment(), ...this.launch.env };
    this.tree = new ProcessTree({ ...this.launch, env }, PATIENCE);
    const { child } = this.tree;
    child.on(
      'error',
      ({ code = '' }: NodeJS.ErrnoException) => (this.cause ??= whyNotStarted(code, this.launch)),
    );
    child.stdin.on('error', (error) => this.onerror?.(error));
    this.readMessages(child.stdout);
    this.readLog(child.stderr);
    child.on('close', (code, signal) => {
      const how = signal
        ? phrase('it was ended by {signal}', { signal })
        : phrase('it exited with code {code}', { code: code ?? 0 });
      const output = errorExcerpt(this.redact(this.stderrTail));
      this.cause ??= output
        ? words`${sentence(how)} ${phrase('Its last output:\n{output}', { output })}`
        : sentence(how);
      this.onclose?.();
    });
    // A process that has an id has started, and one that has none is about to report why.
    if (child.pid === undefined) await once(child, 'spawn');
  }

  send(message: JSONRPCMessage): Promise<void> {
    // A failed write means that the server has gone, which `onclose` reports with the cause.
    return new Promise((resolve) =>
      this.tree?.child.stdin.write(serializeMessage(message), () => resolve()),
    );
  }

  /** This waits for `onclose`, because the SDK's client accepts another transport only after that. */
  async close(): Promise<void> {
    await this.tree?.end();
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
    const onLine = (line: string, whole: boolean): void => {
      // The end of a line that was cut may be half of a secret.
      const kept = whole ? line : redactStart(line, MAX_EXCERPT, this.redact);
      this.stderrTail = `${this.stderrTail}\n${kept}`.slice(-MAX_SCANNED_LINE);
      this.log(line);
    };
    const decode = (bytes: Buffer): string =>
      process.platform === 'win32' ? decodeByCodePage(bytes, process.env) : bytes.toString();
    // A character takes up to three bytes.
    readLines(stderr, 3 * MAX_SCANNED_LINE, onLine, decode);
  }
}
