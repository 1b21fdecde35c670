import * as vscode from 'vscode';
import { clip } from '../dialogs/escape.ts';

/** An output channel for each server, and one for all of them. */
export class ServerLogs implements vscode.Disposable {
  private readonly channels = new Map<string | undefined, vscode.OutputChannel>();
  private disposed = false;

  readonly append = (server: string, line: string): void => {
    // Servers can still log while they close, after the editor has disposed of the channels.
    if (this.disposed) return;
    const time = timestamp();
    this.channelOf(server).appendLine(`${time} ${line}`);
    this.channelOf(undefined).appendLine(`${time} [${server}] ${line}`);
  };

  show(server: string | undefined): void {
    this.channelOf(server).show(true);
  }

  dispose(): void {
    this.disposed = true;
    for (const channel of this.channels.values()) channel.dispose();
  }

  private channelOf(server: string | undefined): vscode.OutputChannel {
    const channel =
      this.channels.get(server) ??
      vscode.window.createOutputChannel(
        server === undefined ? 'Rootbound' : `Rootbound: ${clip(server, 60)}`,
      );
    this.channels.set(server, channel);
    return channel;
  }
}

/** The editor's own log channels have timestamps too, but drop lines when its log level is raised. */
function timestamp(): string {
  const now = new Date();
  const local = new Date(now.getTime() - 60_000 * now.getTimezoneOffset());
  return local.toISOString().slice(0, -1).replace('T', ' ');
}
