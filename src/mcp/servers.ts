import pLimit from 'p-limit';
import { untilAborted } from '../base/abort.ts';
import { describeProblem, type Configuration } from './config/server-config.ts';
import { sharedPolicies } from './effective-policy.ts';
import { Server } from './server.ts';
import type { Host, StandbyChoices } from './host.ts';
import type { Folder } from '../base/folders.ts';
import type { EditorServer } from '../sandbox/machine.ts';
import type { DevWatch } from './dev-watch.ts';
import { phrase, type Words } from '../base/l10n/phrase.ts';
import { WordedError } from '../base/errors/errors.ts';

/** The configuration, with the user's choices as they were when it was read. */
export interface Reading extends Configuration, StandbyChoices {
  rootsOf(name: string): Folder[];
}

interface StartOptions {
  signIn?: boolean;
  byHand?: boolean;
}

export interface Source {
  read(): Promise<Reading>;
  /**
   * Decides whether a server that the workspace proposes may start. After `again`, the
   * configuration is refreshed and the question is asked once more.
   */
  consent(server: Server): Promise<'start' | 'untrusted' | 'declined' | 'again'>;
}

/** Every configured server. None starts before it is needed, and none can take another down. */
export class Servers {
  all: readonly Server[] = [];
  /** The servers of which the editor starts copies of its own. */
  editorServers: readonly EditorServer[] = [];
  /** Mistakes in the configuration. */
  problems: readonly Words[] = [];
  /** Reads go one at a time, so that a slow one cannot overwrite a later one. */
  private readonly refreshQueue = pLimit(1);
  /** Every server that this window has had, including those whose entry is gone. */
  private readonly byName = new Map<string, Server>();
  /** The consent that each server waits for, which can outlive the turn that asked for it. */
  private readonly admissions = new Map<string, Promise<void>>();
  private readonly watches = new Map<Server, DevWatch>();

  constructor(
    private readonly host: Host,
    private readonly source: Source,
    private readonly onChange: () => void,
  ) {}

  get starting(): Server[] {
    return this.all.filter(({ state }) => state.type === 'starting');
  }

  named(name: unknown): Server | undefined {
    return this.all.find(({ config }) => config.name === name);
  }

  /**
   * Reads the configuration and the roots again. A server whose entry is unchanged keeps running,
   * and an idle one whose lists are cached goes on standby.
   */
  refresh(): Promise<void> {
    return this.refreshQueue(async () => {
      const reading = await this.source.read();
      this.apply(reading);
      const entered = await Promise.all(this.all.map((server) => server.standBy(reading)));
      if (entered.includes(true)) this.onChange();
    });
  }

  /**
   * Begins to start the servers that are not running, for the user. Resolves once they have answered
   * every consent dialog, without waiting for the servers to be ready.
   */
  start(signal: AbortSignal, only?: { name: string }): Promise<void> {
    return this.startWhere(({ config }) => !only || config.name === only.name, signal, {
      byHand: true,
    });
  }

  /** Does as `start` does for a turn, which has no need to start the servers that are on standby. */
  startUnlisted(signal: AbortSignal): Promise<void> {
    return this.startWhere(({ state }) => state.type !== 'standby', signal, {});
  }

  /** Starts the servers that are not running, and waits for those whose tools are not known. */
  async startAll(): Promise<void> {
    await this.start(new AbortController().signal);
    await this.listed();
  }

  /** Resolves when every server's lists are known. Only those that have none cached are started. */
  async listAll(): Promise<void> {
    await this.startUnlisted(new AbortController().signal);
    await this.listed();
  }

  /** Starts one server on the user's request, whatever held it back, and waits for it. */
  async ready(name: string, signIn = false): Promise<Server> {
    await this.reset(
      ({ config, state }) =>
        config.name === name && (signIn || ['withheld', 'failed'].includes(state.type)),
    );
    const { signal } = new AbortController();
    await this.startWhere(({ config }) => config.name === name, signal, { signIn });
    const server = await this.settled(name);
    if (server?.state.type === 'ready') return server;
    throw new WordedError(phrase('"{name}" was not started.', { name }));
  }

  /** Waits while a server starts, and rejects with the cause when it has failed. */
  async settled(name: string): Promise<Server | undefined> {
    const server = this.named(name);
    if (server?.state.type === 'starting') await server.start();
    if (server && 'message' in server.state) throw new WordedError(server.state.message);
    return server;
  }

  /** Restarts each server whose entry watches this file. */
  async fileChanged(file: string): Promise<void> {
    for (const server of this.all.filter(({ config }) => config.watch)) {
      const { DevWatch } = await import('./dev-watch.ts');
      const watch = this.watches.get(server) ?? new DevWatch(server, this.host);
      this.watches.set(server, watch);
      watch.fileChanged(file);
    }
  }

  /** Stops the servers and forgets their failures and refusals. */
  async reset(which: (server: Server) => boolean = () => true): Promise<void> {
    await Promise.all(this.all.filter(which).map((server) => server.stop('idle')));
  }

  async close(): Promise<void> {
    await this.refreshQueue(() => (this.all = []));
    await Promise.all([...this.byName.values()].map((server) => server.stop('removed')));
  }

  private async startWhere(
    isWanted: (server: Server) => boolean,
    signal: AbortSignal,
    options: StartOptions,
  ): Promise<void> {
    await untilAborted(this.refresh(), signal);
    const wanted = this.all.filter(isWanted);
    for (const server of wanted) {
      if (server.state.type === 'ready') server.state.run.session.revalidate();
      if (!server.config.proposal) void server.start(options);
    }
    for (const { config } of wanted) {
      const { name } = config;
      // Another turn may be asking about this server, and its answer holds for this turn too.
      for (let other; (other = this.admissions.get(name));) await untilAborted(other, signal);
      signal.throwIfAborted();
      const admitted = this.admit(name, isWanted, options).finally(() =>
        this.admissions.delete(name),
      );
      this.admissions.set(name, admitted);
      await untilAborted(admitted, signal);
    }
  }

  private async listed(): Promise<void> {
    await Promise.all(
      this.starting.filter(({ listing }) => !listing).map((server) => server.start()),
    );
  }

  private apply(reading: Reading): void {
    const { servers, problems, editorServers = [] } = reading;
    this.editorServers = editorServers;
    this.problems = problems.map(describeProblem);
    const policyOf = sharedPolicies(this.host.machine, this.all);
    this.all = servers.map((config) => {
      const roots = reading.rootsOf(config.name);
      const existing = this.byName.get(config.name);
      const policy = policyOf(config, roots);
      existing?.configure(config, roots, policy);
      const server = existing ?? new Server(config, roots, policy, this.host, this.onChange);
      this.byName.set(config.name, server);
      return server;
    });
    for (const server of this.byName.values()) if (!this.all.includes(server)) server.remove();
    this.onChange();
  }

  private async admit(
    name: string,
    isWanted: (server: Server) => boolean,
    options: StartOptions,
  ): Promise<void> {
    const server = this.named(name);
    const consent = server?.config.proposal?.digest;
    if (consent === undefined || !server?.startable) return;
    const answer = await this.source.consent(server).catch(() => 'declined' as const);
    // The user may have changed the server's access in the dialog, and the file may have changed
    // too.
    await this.refresh();
    if (answer === 'again') return this.admit(name, isWanted, options);
    if (this.named(name)?.config.proposal?.digest !== consent) return;
    if (answer === 'start' && isWanted(server)) void server.start({ ...options, consent });
    if (answer !== 'start' && (server.startable as boolean)) void server.stop(answer);
  }
}
