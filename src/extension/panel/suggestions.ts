// What `/` and `@` offer in the message box.
import path from 'node:path';
import * as vscode from 'vscode';
import { isSecretFile } from '../../base/secret-files.ts';
import type { Environment } from '../../core/agent/environment.ts';
import { findSkills } from '../../core/agent/skills/available.ts';
import type { Servers } from '../../mcp/servers.ts';
import type { Suggestion } from '../../webview/protocol.ts';
import { walk } from '../../core/tools/files/walk.ts';
import { locate, type Workspace } from '../../core/tools/files/workspace.ts';
import { t } from '../../base/l10n/translate.ts';

/** A suggestion with the command that runs when it is chosen. */
interface Action extends Omit<Suggestion, 'index'> {
  command?: string;
  argument?: unknown;
}

const MAX_SHOWN = 50;
/** A click can land on a list that a newer one is about to replace, so the last lists are kept. */
const MAX_KEPT = 20 * MAX_SHOWN;
const MAX_DETAIL = 200;
/**
 * Only this many files are suggested, those nearest the top of the folders. Any other file can be
 * attached from the explorer.
 */
const MAX_FILES = 50_000;

const commands = (): Action[] => [
  { label: '/run', detail: t('Run a tool by hand'), icon: 'play', command: 'runTool' },
  { label: '/new', detail: t('Start a new chat'), icon: 'add', command: 'newChat' },
  {
    label: '/compact',
    detail: t('Summarise this chat, keeping what you name'),
    icon: 'fold',
    command: 'compactChat',
  },
  { label: '/history', detail: t('Search earlier chats'), icon: 'history', command: 'showHistory' },
  {
    label: '/export',
    detail: t('Save this chat as a file'),
    icon: 'export',
    command: 'exportChat',
  },
  { label: '/model', detail: t('Choose the model'), icon: 'sparkle', command: 'chooseModel' },
  { label: '/add-server', detail: t('Add an MCP server'), icon: 'plug', command: 'addServer' },
];
const selection = (): Action => ({
  label: t('Selection'),
  detail: t('in the editor'),
  icon: 'selection',
  command: 'addToChat',
});
const problems = (): Action => ({
  label: t('Problems'),
  detail: t('errors and warnings'),
  icon: 'info',
  command: 'attachProblems',
});
const startServers = (): Action => ({
  label: t('Start the servers'),
  detail: t('to see what they offer'),
  icon: 'plug',
  command: 'startServers',
});

export class Suggestions {
  private typed = '';
  private offered: (Action & Suggestion)[] = [];
  private count = 0;
  private files: Promise<string[]> | undefined;

  constructor(private readonly editor: Environment) {}

  /** Shows nothing when more has been typed in the meantime. */
  async offer(typed: string, show: (suggestions: Suggestion[]) => void): Promise<void> {
    const { servers } = this.editor;
    const all = typed.startsWith('/')
      ? skillsOf(this.editor).then((skills) => [...commands(), ...skills, ...promptsOf(servers)])
      : this.attachable(typed);
    this.typed = typed;
    const candidates = await all;
    if (this.typed !== typed) return;
    const query = normalize(typed.slice(1));
    const unknown = !query && servers.all.some((server) => server.startable && !server.lastListing);
    const list = [
      ...rankActions(candidates, query).slice(0, MAX_SHOWN),
      ...(unknown ? [startServers()] : []),
    ].map((action) => ({ ...action, index: this.count++ }));
    this.offered = [...list, ...this.offered].slice(0, MAX_KEPT);
    show(list);
  }

  async choose(index: number): Promise<void> {
    const action = this.offered.find((each) => each.index === index);
    this.typed = '';
    if (action?.command)
      await vscode.commands.executeCommand(`rootbound.${action.command}`, action.argument);
  }

  private async attachable(typed: string): Promise<Action[]> {
    const { servers, workspace } = this.editor;
    // The folders are walked once for each word, not for each letter.
    const sameWord =
      this.typed.startsWith('@') &&
      (typed.startsWith(this.typed) || (typed !== '@' && this.typed.startsWith(typed)));
    if (!sameWord || !this.files) this.files = filesIn(workspace).catch(() => []);
    const files = await this.files;
    const open = new Set(
      vscode.window.tabGroups.all
        .flatMap(({ tabs }) => tabs)
        .flatMap(({ input }) =>
          input instanceof vscode.TabInputText ? [vscode.workspace.asRelativePath(input.uri)] : [],
        ),
    );
    return [
      ...(vscode.window.activeTextEditor?.selections.some(({ isEmpty }) => !isEmpty)
        ? [selection()]
        : []),
      ...files.filter((file) => open.has(file)).map(fileAction),
      problems(),
      ...resourcesOf(servers),
      ...files.filter((file) => !open.has(file)).map(fileAction),
    ];
  }
}

/** Normalises case and width, because an input method may type full-width letters. */
function normalize(text: string): string {
  return text.normalize('NFKC').toLowerCase();
}

function rankActions(actions: Action[], query: string): Action[] {
  const ranks: [Action[], Action[], Action[], Action[]] = [[], [], [], []];
  for (const action of actions) {
    const label = normalize(action.label).replace(/^\//, '');
    // Enter takes the first, which for a skill named `add` must not be `/add-server`.
    if (label === query) ranks[0].push(action);
    else if (label.startsWith(query)) ranks[1].push(action);
    else if (label.includes(query)) ranks[2].push(action);
    else if (`${normalize(action.detail)}/${label}`.includes(query)) ranks[3].push(action);
  }
  return ranks.flat();
}

async function filesIn(workspace: Workspace): Promise<string[]> {
  const files: string[] = [];
  for (const folder of await locate(workspace, '.')) {
    for await (const { kind, displayPath } of walk(folder, true, new AbortController())) {
      if (kind === 'file' && !isSecretFile(displayPath) && files.push(displayPath) >= MAX_FILES)
        return files;
    }
  }
  return files;
}

function fileAction(file: string): Action {
  const { base, dir } = path.posix.parse(file);
  return { label: base, detail: dir, icon: 'file', command: 'addFileToChat', argument: file };
}

async function skillsOf(env: Environment): Promise<Action[]> {
  const { skills } = await findSkills(env, 'lastListing');
  return skills
    .filter(({ isForUser }) => isForUser)
    .map(({ name, argumentHint, description }) => ({
      label: `/${name}`,
      detail: `${argumentHint} ${description}`.trim().slice(0, MAX_DETAIL).toWellFormed(),
      icon: 'book',
      completes: true,
    }));
}

function promptsOf(servers: Servers): Action[] {
  return servers.all.flatMap(({ config: { name: server }, lastListing }) =>
    (lastListing?.prompts ?? []).map(({ name: prompt, title, description }) => ({
      label: `/${server}:${prompt}`,
      detail: description ?? title ?? '',
      icon: 'comment',
      command: 'usePrompt',
      argument: { server, prompt },
    })),
  );
}

function resourcesOf(servers: Servers): Action[] {
  return servers.all.flatMap(({ config: { name: server }, lastListing }) =>
    [...(lastListing?.resources ?? []), ...(lastListing?.templates ?? [])].map((item) => {
      const uri = 'uri' in item ? item.uri : item.uriTemplate;
      return {
        label: item.title ?? item.name,
        detail: `${server} ${uri}`,
        icon: 'database',
        command: 'attachResource',
        argument: { server, uri, template: !('uri' in item) },
      };
    }),
  );
}
