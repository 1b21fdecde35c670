// The whole product below the editor, with a scripted model and a person who does as told.
import path from 'node:path';
import { Conversation } from '../../src/extension/agent/conversation.ts';
import { clientFeatures, type Prompts } from '../../src/extension/agent/features.ts';
import { runManually } from '../../src/extension/agent/manual.ts';
import { textOf, type ChatEvent, type EventOf } from '../../src/extension/chat/events.ts';
import type { Answer } from '../../src/extension/chat/live.ts';
import { editorFetch } from '../../src/extension/editor/network.ts';
import { withGrants } from '../../src/extension/guard/granted.ts';
import { Grants } from '../../src/extension/guard/grants.ts';
import { Marks } from '../../src/extension/guard/marks.ts';
import { Pins } from '../../src/extension/guard/pins.ts';
import { Secrets } from '../../src/extension/guard/secrets.ts';
import type { Provider } from '../../src/extension/models/model.ts';
import { Models } from '../../src/extension/models/models.ts';
import type { Workspace } from '../../src/extension/tools/files/workspace.ts';
import { readSettings, type ServerConfig } from '../../src/mcp/config.ts';
import type { Host as McpHost, Machine } from '../../src/mcp/host.ts';
import { rootsAmong } from '../../src/mcp/roots.ts';
import { Servers, type Source } from '../../src/mcp/servers.ts';
import { KEY } from './anthropic.ts';
import { SCRIPTED } from './providers.ts';
import { defer, scratch, until } from './scratch.ts';
import { scripted, type Dialect, type Line, type ScriptedCall } from './script.ts';
import { vaultOn } from './vault.ts';

export const ALLOW_ALL = [{ tool: '*', action: 'allow' }];

export function workspaceOf(...folders: string[]): Workspace {
  return {
    folders: () => folders.map((folder) => ({ name: path.basename(folder), path: folder })),
    trusted: () => true,
    decode: (bytes) =>
      bytes.includes(0)
        ? Promise.reject(new Error('binary'))
        : Promise.resolve(new TextDecoder().decode(bytes)),
  };
}

export interface Options {
  provider?: keyof typeof SCRIPTED;
  dialect?: Dialect;
  editorModels?: Provider;
  servers?: Record<string, unknown>;
  source?: Partial<Source>;
  rules?: unknown;
  maxSteps?: number;
  /** The model's entry in `rootbound.models`. */
  override?: object;
  folders?: string[];
  /** Off by default, because fixtures report to their tests through files and process ids. */
  confined?: boolean;
  machine?: Partial<Machine>;
  acceptUnconfined?: (server: ServerConfig, why: string) => Promise<boolean>;
  prompts?: Partial<Prompts>;
  /** What the person does with a sign-in page. */
  signIn?: McpHost['browser']['signIn'];
  input?: McpHost['input'];
}

const unconfined = (server: ServerConfig) => ({
  ...server,
  access: { ...server.access, confined: false },
});

export type Host = Awaited<ReturnType<typeof startHost>>;

export async function startHost(options: Options = {}) {
  const { provider = 'anthropic' } = options;
  const model = await scripted(options.dialect ?? SCRIPTED[provider].dialect);
  const folders = options.folders ?? [scratch()];
  const workspace = { ...workspaceOf(), folders: () => workspaceOf(...folders).folders() };
  const home = options.machine?.home ?? scratch();
  const chats = path.join(home, 'chats');
  const settings = {
    model: SCRIPTED[provider].model,
    baseUrl: model.url,
    key: KEY as string | undefined,
    servers: options.servers ?? {},
    rules: options.rules ?? ALLOW_ALL,
    maxSteps: options.maxSteps ?? 25,
    maxTokens: 2_000_000,
    maxCost: 5,
    samplingModels: [] as string[],
    roots: undefined as string[] | undefined,
    readOnly: false,
    readOnlyTools: [] as string[],
    instructions: '',
    override: options.override ?? {},
  };
  const absent = () => Promise.reject(new Error('There is no editor here.'));
  const models = new Models({
    baseUrl: () => settings.baseUrl,
    key: () => Promise.resolve(settings.key),
    overrides: () => ({ [settings.model]: settings.override }),
    env: {},
    fetch: editorFetch,
    vscode: () => Promise.resolve(options.editorModels ?? { list: absent, open: absent }),
  });
  const remembered = new Map<string, unknown>();
  const memory = {
    get: (key: string) => remembered.get(key),
    update: (key: string, value: unknown) =>
      Promise.resolve(
        void remembered.set(key, JSON.parse(JSON.stringify(value ?? null)) ?? undefined),
      ),
  };
  const grants = new Grants(memory);
  const secrets = new Secrets();
  const pins = new Pins({ workspace: memory, user: memory }, grants);
  const shared = {
    workspace,
    models,
    grants,
    pins,
    marks: new Marks(memory),
    secrets,
    settings: () => settings,
  };
  const unexpected = () => Promise.reject(new Error('Nobody expected this prompt.'));
  const prompts = {
    confirmSampling: unexpected,
    fillForm: unexpected,
    openPage: unexpected,
    ...options.prompts,
  };
  const log: string[] = [];
  const vault = new Map<string, string>();
  const variables = { folder: folders[0], folders: workspace.folders(), home, env: {} };
  const servers = new Servers(
    {
      version: '0.0.0',
      features: clientFeatures(shared, prompts, (id) => conversation.agentOf(id)),
      machine: {
        platform: process.platform,
        home,
        env: { PATH: process.env.PATH },
        storage: path.join(home, 'servers'),
        folders: workspace.folders,
        ...options.machine,
      },
      vault: vaultOn(vault),
      browser: {
        route: (address) => Promise.resolve(address),
        signIn: options.signIn ?? unexpected,
      },
      input: options.input ?? unexpected,
      acceptUnconfined: options.acceptUnconfined ?? unexpected,
      keepSecret: (value) => secrets.add(value),
      fetch: editorFetch,
      log: (server, line) => log.push(`${server}: ${secrets.redact(line)}`),
    },
    {
      read() {
        const { servers, problems } = readSettings(settings.servers, variables);
        const granted = servers.map((server) => withGrants(server, grants));
        return Promise.resolve({
          problems,
          servers: options.confined ? granted : granted.map(unconfined),
        });
      },
      roots: () => rootsAmong(workspace.folders(), settings.roots),
      consent: unexpected,
      ...options.source,
    },
    () => undefined,
  );
  let conversation: Conversation = new Conversation(chats, { ...shared, servers });
  defer(() => Promise.all([conversation.stopAll(), servers.close()]));

  const events = <Type extends ChatEvent['type']>(type: Type) =>
    conversation.agent.chat.events.filter((event): event is EventOf<Type> => event.type === type);
  const ending = () => events('end').at(-1)?.ending;

  /** Sends a message that the model answers with these lines. */
  async function turn(...lines: Line[]) {
    model.play(...lines);
    await conversation.agent.send('Go.');
    return ending();
  }

  return {
    model,
    ...shared,
    folders,
    settings,
    servers,
    log,
    vault,
    chats,
    events,
    ending,
    turn,
    get agent() {
      return conversation.agent;
    },
    get conversation() {
      return conversation;
    },
    run: (alias: string, args: Record<string, unknown>) =>
      runManually(conversation.agent, alias, args),
    notices: () => events('notice').map(({ text }) => text),
    question: () => until(() => conversation.agent.chat.live.questions[0]),
    /** Answers the next card, and gives what it asked. */
    async respond(answer: Answer) {
      const question = await until(() => conversation.agent.chat.live.questions[0]);
      conversation.agent.chat.answer(question.id, answer);
      return question;
    },
    /** Gives this answer to every card that comes up during some work. */
    async answering<T>(answer: Answer, work: () => Promise<T>) {
      const { chat } = conversation.agent;
      const timer = setInterval(
        () => chat.live.questions.forEach(({ id }) => chat.answer(id, answer)),
        5,
      );
      return work().finally(() => clearInterval(timer));
    },
    /** Has the model make one call, and gives its result. */
    async call(...call: ScriptedCall) {
      await turn({ calls: [call] }, { text: 'Done.' });
      const result = events('result').at(-1)!;
      return { outcome: result.outcome, text: textOf(result.parts) };
    },
    /** Opens the stored chat again, as another window or a reloaded one would. */
    reopen(folder = chats) {
      conversation = new Conversation(folder, { ...shared, servers });
    },
  };
}
