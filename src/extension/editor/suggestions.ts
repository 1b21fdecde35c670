// What `/` and `@` offer in the message box.
import * as vscode from 'vscode';
import type { Servers } from '../../mcp/servers.ts';
import type { Suggestion } from '../../webview/protocol.ts';

/** Choosing one runs a command. */
export interface Action extends Suggestion {
  command: string;
  argument?: unknown;
}

const MAX_SHOWN = 50;

const COMMANDS: Action[] = [
  { label: '/run', detail: 'Run a tool by hand', icon: 'play', command: 'runTool' },
  { label: '/new', detail: 'Start a new chat', icon: 'add', command: 'newChat' },
  { label: '/model', detail: 'Choose the model', icon: 'sparkle', command: 'chooseModel' },
  { label: '/add-server', detail: 'Add an MCP server', icon: 'plug', command: 'addServer' },
];

export async function suggestionsFor(typed: string, servers: Servers): Promise<Action[]> {
  // An input method types full-width letters, which mean the same here.
  const query = typed.slice(1).normalize('NFKC').toLowerCase();
  const all = typed.startsWith('/') ? [...COMMANDS, ...promptsOf(servers)] : resourcesOf(servers);
  const rank = ({ label, detail }: Action): number =>
    [label.replace(/^\//, ''), label, detail]
      .map((text) => text.normalize('NFKC').toLowerCase())
      .findIndex((text, at) => (at === 0 ? text.startsWith(query) : text.includes(query)));
  const fitting = [0, 1, 2].flatMap((wanted) => all.filter((action) => rank(action) === wanted));

  const unknown = servers.all.some((server) => server.startable && !server.lastListing);
  const start = {
    label: 'Start the servers',
    detail: 'to see what they offer',
    icon: 'plug',
    command: 'startServers',
  };
  return [...fitting.slice(0, MAX_SHOWN), ...(unknown && !query ? [start] : [])];
}

export async function act({ command, argument }: Action): Promise<void> {
  await vscode.commands.executeCommand(`rootbound.${command}`, argument);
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
