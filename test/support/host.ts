// The whole product below the editor, with a scripted model and a person who does as told.
import './raw-json.ts';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { rgPath } from '@vscode/ripgrep';
import { runUserCall } from '../../src/core/agent/user-call.ts';
import { textOf, type ChatEvent, type EventOf } from '../../src/core/chat/events.ts';
import type { Answer, FrontEnd } from '../../src/core/chat/questions/question.ts';
import { createCore, type Core, type Platform } from '../../src/core/core.ts';
import type { Provider } from '../../src/core/models/model.ts';
import { Storage } from '../../src/core/storage/storage.ts';
import type { Workspace } from '../../src/core/tools/files/workspace.ts';
import { scriptedFrontEnd, type Script } from './front-end.ts';
import { KEY } from './models/anthropic.ts';
import { SCRIPTED } from './models/providers.ts';
import { defer, scratch, until } from './scratch.ts';
import { scripted, type Dialect, type Line, type ScriptedCall } from './models/script.ts';
import { vaultOn } from './vault.ts';
import { keySlot } from '../../src/core/models/providers.ts';
import { parseSettings, type SettingKey } from '../../src/core/settings.ts';

export const ALLOW_ALL = [{ tool: '*', action: 'allow' }];

const namedFolders = (folders: string[]) =>
  folders.map((folder) => ({ name: path.basename(folder), path: folder }));

export function workspaceOf(...folders: string[]): Workspace {
  return {
    folders: () => namedFolders(folders),
    trusted: () => true,
    decode: (bytes) =>
      bytes.includes(0)
        ? Promise.reject(new Error('binary'))
        : Promise.resolve(new TextDecoder().decode(bytes)),
    // As in the editor, a file that has a byte order mark keeps it.
    encode(text, file) {
      const marked = fs.existsSync(file) && fs.readFileSync(file, 'utf8').startsWith('\ufeff');
      return Promise.resolve(Buffer.from(marked ? `\ufeff${text}` : text));
    },
    encodingOf: () => 'utf8',
    ripgrep: () => rgPath,
    readerScript: new URL('reader-thread.mjs', import.meta.url),
    unsaved: () => [],
  };
}

export interface Options extends Script {
  /** Takes the place of the front end that follows the script. */
  frontEnd?: FrontEnd;
  provider?: keyof typeof SCRIPTED;
  dialect?: Dialect;
  editorModels?: Provider;
  servers?: Record<string, unknown>;
  /** The contents of the first folder's `.mcp.json`. */
  proposed?: object;
  trusted?: boolean;
  rules?: unknown;
  maxSteps?: number;
  /** The model's entry in `rootbound.models`. */
  override?: object;
  folders?: string[];
  machine?: Partial<Platform['system']>;
  /** Stands in for the network, for a test about a host's name. */
  fetch?: typeof fetch;
  /** What the editor answers for a command, a setting of the user's or an extension's folder. */
  lookUp?: Platform['lookUp'];
  languageFeatures?: Workspace['languageFeatures'];
  /** The first folder's `.vscode/settings.json`. */
  workspaceSettings?: Record<string, string>;
}

/** As the editor's state, it keeps only what JSON can hold. */
function memoryOn(values: Map<string, unknown>) {
  return {
    get: (key: string) => values.get(key),
    update: (key: string, value: unknown) =>
      Promise.resolve(void values.set(key, JSON.parse(JSON.stringify(value ?? null)) ?? undefined)),
  };
}

export type Host = Awaited<ReturnType<typeof startHost>>;

export async function startHost(options: Options = {}) {
  const { provider = 'anthropic' } = options;
  const model = await scripted(options.dialect ?? SCRIPTED[provider].dialect);
  const folders = options.folders ?? [scratch()];
  const unsaved: string[] = [];
  const workspace = {
    ...workspaceOf(),
    folders: () => namedFolders(folders),
    trusted: () => options.trusted ?? true,
    unsaved: () => unsaved,
    languageFeatures: options.languageFeatures,
  };
  const home = options.machine?.home ?? scratch();
  const globalStorage = path.join(home, 'storage');
  const written: Partial<Record<SettingKey, unknown>> = {
    model: SCRIPTED[provider].model,
    servers: options.servers,
    rules: options.rules ?? ALLOW_ALL,
    'limits.maxSteps': options.maxSteps,
  };
  let proposed = options.proposed;
  const proposalFile = () => path.join(folders[0]!, '.mcp.json');
  const propose = () => proposed && fs.writeFileSync(proposalFile(), JSON.stringify(proposed));
  const settings = {
    ...parseSettings((key) => written[key]),
    /** Every provider has this address and this key, so that no test reaches a default address. */
    baseUrl: model.url,
    baseUrlOf: (): string => settings.baseUrl,
    key: KEY as string | undefined,
    override: options.override ?? {},
    get models(): object {
      return { [settings.model]: settings.override };
    },
    get proposed() {
      return proposed;
    },
    set proposed(contents) {
      proposed = contents;
      propose();
    },
  };
  const absent = () => Promise.reject(new Error('There is no editor here.'));
  const unexpected = () => Promise.reject(new Error('Nobody expected this prompt.'));
  const script: Script = { ...options };
  const log: string[] = [];
  const vault = new Map<string, string>();
  /** The editor keeps a state for each workspace, by its file or else by its only folder. */
  const states = new Map<string, Map<string, unknown>>();
  const globalState = new Map<string, unknown>();
  let file: string | undefined;
  const workspaceUris = () => ({
    file,
    folders: folders.map((folder) => pathToFileURL(folder).href),
  });
  const state = () => {
    const key = file ?? folders[0] ?? '';
    return states.get(key) ?? states.set(key, new Map()).get(key)!;
  };

  function open() {
    propose();
    const opened = createCore({
      version: '0.0.0',
      workspace,
      workspaceUris,
      globalStorage,
      workspaceState: memoryOn(state()),
      globalState: memoryOn(globalState),
      vault: {
        ...vaultOn(vault),
        get: (slot) =>
          Promise.resolve(slot.startsWith(keySlot('')) ? settings.key : vault.get(slot)),
      },
      system: {
        platform: process.platform,
        home,
        env: { PATH: process.env.PATH },
        // This file is also bundled into other folders, so the path is from the project's root.
        brokerScript: path.resolve('.tools/test-servers/broker.cjs'),
        ...options.machine,
      },
      fetch: options.fetch,
      editorModels: () => Promise.resolve(options.editorModels ?? { list: absent, open: absent }),
      frontEnd: options.frontEnd ?? scriptedFrontEnd(script),
      externalAddress: (address) => Promise.resolve(address),
      settings: () => settings,
      workspaceSetting: (name) => options.workspaceSettings?.[name],
      lookUp: options.lookUp ?? unexpected,
      log: (server, line) => log.push(`${server}: ${line}`),
      onChange: () => undefined,
    });
    defer(() => opened.close());
    return opened;
  }
  const core: Core = { ...open() };

  const events = <Type extends ChatEvent['type']>(type: Type) =>
    core.openChats.agent.chat.events.filter((event): event is EventOf<Type> => event.type === type);
  const ending = () => events('end').at(-1)?.ending;

  /** Sends a message that the model answers with these lines. */
  async function turn(...lines: Line[]) {
    model.play(...lines);
    await core.openChats.agent.send('Go.');
    return ending();
  }

  const host = {
    model,
    script,
    folders,
    unsaved,
    settings,
    log,
    vault,
    state,
    globalState,
    globalStorage,
    get chats() {
      return new Storage(globalStorage, workspaceUris).chats;
    },
    events,
    ending,
    turn,
    get agent() {
      return core.openChats.agent;
    },
    run: (alias: string, args: Record<string, unknown>) =>
      runUserCall(core.openChats.agent, alias, args),
    notices: () => events('notice').map(({ text }) => text),
    question: () => until(() => core.openChats.agent.chat.live.questions[0]),
    /** Answers the next card, and gives what it asked. */
    async respond(answer: Answer) {
      const question = await until(() => core.openChats.agent.chat.live.questions[0]);
      core.openChats.agent.chat.answer(question.id, answer);
      return question;
    },
    /** Gives this answer to every card that comes up during some work. */
    async answering<T>(answer: Answer, work: () => Promise<T>) {
      const { chat } = core.openChats.agent;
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
    /** Goes on in a new window on the same storage. With `saved`, the chats are as they were in that folder. */
    reopen(saved?: string) {
      if (saved) {
        fs.rmSync(host.chats, { recursive: true, force: true });
        fs.cpSync(saved, host.chats, { recursive: true });
      }
      Object.assign(core, open(), { settings });
    },
    /** Closes the window, and opens another workspace. One of several folders has a file, saved or untitled. */
    async switchTo(opened: string[], workspaceFile?: string) {
      await core.close();
      if (proposed) fs.rmSync(proposalFile(), { force: true });
      folders.splice(0, Infinity, ...opened);
      file = workspaceFile;
      host.reopen();
      await core.servers.refresh();
    },
  };
  // The core's own parts are replaced when the window is opened again.
  const parts: Omit<Core, 'settings'> = core;
  return Object.defineProperties(parts, Object.getOwnPropertyDescriptors(host)) as typeof parts &
    typeof host;
}
