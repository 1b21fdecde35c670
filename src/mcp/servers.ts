import { isDeepStrictEqual } from 'node:util';
import { untilAborted } from './abort.ts';
import type { Configuration, ServerConfig } from './config.ts';
import { Connection } from './connection.ts';
import type { Host } from './host.ts';
import type { Folder } from './roots.ts';

export type Proposal = NonNullable<ServerConfig['proposal']>;

export interface Source {
  read(): Promise<Configuration>;
  roots(name: string): Folder[];
  /** Decides whether a server that the workspace proposes may start. */
  consent(server: ServerConfig, proposal: Proposal): Promise<'start' | 'untrusted' | 'declined'>;
}

/** Every configured server. None starts before it is needed, and none can take another down. */
export class Servers {
  private connections: Connection[] = [];
  private misconfigured: string[] = [];
  private reading: Promise<void> = Promise.resolve();
  private readonly leaving = new Set<Promise<void>>();
  private admitting: Promise<void> = Promise.resolve();

  constructor(
    private readonly host: Host,
    private readonly source: Source,
    private readonly onChange: () => void,
  ) {}

  get all(): readonly Connection[] {
    return this.connections;
  }

  get starting(): Connection[] {
    return this.connections.filter(({ state }) => state.type === 'starting');
  }

  /** Mistakes in the configuration. */
  get problems(): readonly string[] {
    return this.misconfigured;
  }

  /** Reads the configuration and the roots again. A server whose entry is unchanged keeps running. */
  refresh(): Promise<void> {
    // In turn, so that a slow read cannot overwrite a later one.
    const read = async (): Promise<void> => this.apply(await this.source.read());
    return (this.reading = this.reading.then(read, read));
  }

  /** Begins to start whatever is not running. Resolves once the user has answered for each. */
  async start(signal: AbortSignal): Promise<void> {
    await untilAborted(this.refresh(), signal);
    for (const connection of this.connections) {
      if (!connection.config.proposal) void connection.start();
    }
    // One dialog at a time, also when a dialog outlives the turn that opened it.
    this.admitting = this.admitting.then(() => this.admit(signal));
    await untilAborted(this.admitting, signal);
  }

  /** Stops the servers and forgets their failures and refusals. */
  async reset(which: (connection: Connection) => boolean = () => true): Promise<void> {
    await Promise.all(this.connections.filter(which).map((connection) => connection.stop('idle')));
  }

  async close(): Promise<void> {
    await this.reading.catch(() => undefined);
    this.apply({ servers: [], problems: [] });
    await Promise.all(this.leaving);
  }

  private apply({ servers, problems }: Configuration): void {
    const previous = this.connections;
    this.misconfigured = problems;
    this.connections = servers.map(
      (config) =>
        previous.find((connection) => isDeepStrictEqual(connection.config, config)) ??
        new Connection(config, this.host, this.onChange),
    );
    for (const connection of this.connections)
      connection.setRoots(this.source.roots(connection.config.name));
    for (const removed of previous.filter((connection) => !this.connections.includes(connection))) {
      // A server that was running goes on under its new entry, unless that needs consent.
      const { config, state } = removed;
      const heir = this.connections.find(
        (other) =>
          other.config.name === config.name &&
          other.config.proposal?.summary === config.proposal?.summary,
      );
      if (state.type === 'ready' || state.type === 'starting') void heir?.start();
      const stopped = removed.stop('removed').finally(() => this.leaving.delete(stopped));
      this.leaving.add(stopped);
    }
    this.onChange();
  }

  private async admit(signal: AbortSignal): Promise<void> {
    for (const name of this.connections.map(({ config }) => config.name)) {
      const named = (): Connection | undefined =>
        this.connections.find(({ config }) => config.name === name);
      const asked = named();
      const proposal = asked?.config.proposal;
      if (!proposal || !asked.startable || signal.aborted) continue;
      const answer = await this.source
        .consent(asked.config, proposal)
        .catch(() => 'declined' as const);
      // The user may have changed its access in the dialog, and the file may have changed meanwhile.
      await this.refresh();
      const connection = named();
      if (connection?.config.proposal?.summary !== proposal.summary) continue;
      if (answer === 'start') void connection.start();
      else connection.withhold(answer);
    }
  }
}
