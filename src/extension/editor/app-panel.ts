// A tool's app, in a webview panel of its own. The bridge runs here, out of the app's reach.
import fs from 'node:fs/promises';
import type {
  CallToolResult,
  JSONRPCMessage,
  ReadResourceResult,
  Transport,
} from '@modelcontextprotocol/client';
import {
  AppBridge,
  type McpUiHostContext,
  type McpUiStyles,
} from '@modelcontextprotocol/ext-apps/app-bridge';
import * as vscode from 'vscode';
import { appIn, policyFor, type App } from '../../mcp/apps.ts';
import { messageOf } from '../../mcp/errors.ts';
import { limitedLog } from '../../mcp/limits.ts';
import { frameMessage, type ToFrame } from '../../webview/protocol.ts';
import type { Agent } from '../agent/agent.ts';
import { AppCalls } from '../agent/app-calls.ts';
import { textOf } from '../chat/events.ts';
import { AppConsent, askForHosts } from './app-consent.ts';
import type { Parts } from './parts.ts';
import { clip, nameOf, plain } from './plain.ts';

const CAPABILITIES = {
  serverTools: {},
  serverResources: {},
  openLinks: {},
  message: { text: {} },
  logging: {},
};

export async function openApp(parts: Parts, server: string, id: string): Promise<void> {
  const { agent } = parts.conversation;
  const [call, result] = [agent.chat.callOf(id), agent.chat.resultOf(id)];
  if (!call || !result?.app) return;
  const app = await load(parts, server, result.app);
  const hosts = await askForHosts(server, app.hosts);
  if (!hosts) return;
  const page = await pageAround(parts, policyFor(hosts));
  if (!parts.conversation.agents.includes(agent)) return;

  const title = plain(clip(`${server} app`, 60));
  const panel = vscode.window.createWebviewPanel('rootbound.app', title, vscode.ViewColumn.Beside, {
    enableScripts: true,
    retainContextWhenHidden: true,
    localResourceRoots: [],
  });
  const post = async (message: ToFrame): Promise<void> => {
    await panel.webview.postMessage(message);
  };
  const calls = new AppCalls(agent, server);
  const bridge = bridgeFor(parts, agent, server, calls);
  bridge.oninitialized = () =>
    void bridge
      .sendToolInput({ arguments: call.args })
      .then(() => bridge.sendToolResult(result.raw as CallToolResult))
      .catch(() => undefined);
  bridge.onrequestteardown = () => void panel.dispose();
  const transport: Transport = {
    start: () => Promise.resolve(),
    send: (rpc) => post({ type: 'rpc', rpc }),
    close: () => Promise.resolve(transport.onclose?.()),
  };

  panel.webview.onDidReceiveMessage((received: unknown) => {
    const { data: message } = frameMessage.safeParse(received);
    if (message?.type === 'ready') void post({ type: 'load', title, html: app.html });
    if (message?.type === 'theme')
      bridge.setHostContext(contextOf(message.dark, message.variables));
    if (message?.type === 'rpc') transport.onmessage?.(message.rpc as JSONRPCMessage);
  });
  const open = {
    close(): Promise<void> {
      panel.dispose();
      return calls.close();
    },
  };
  agent.apps.add(open);
  panel.onDidDispose(
    () =>
      void Promise.allSettled([bridge.close(), calls.close()]).then(() => agent.apps.delete(open)),
  );
  await bridge.connect(transport);
  panel.webview.html = page;
}

async function load({ servers }: Parts, server: string, uri: string): Promise<App> {
  const connection = await servers.ready(server);
  const { signal } = new AbortController();
  try {
    const read = await connection.use(signal, (session) => session.read(uri, { signal }));
    return appIn(
      read,
      connection.listing?.resources.find((resource) => resource.uri === uri)?._meta,
    );
  } catch (error) {
    throw new Error(`Cannot open the app of ${nameOf(server)}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

/** With no client, the bridge passes nothing on by itself. */
function bridgeFor(parts: Parts, agent: Agent, server: string, calls: AppCalls): AppBridge {
  const { version } = parts.context.extension.packageJSON as { version: string };
  const bridge = new AppBridge(null, { name: 'rootbound', version }, CAPABILITIES);
  const consent = new AppConsent(parts, agent, server);
  const log = limitedLog((line) => parts.logs.append(server, `app: ${line}`));

  bridge.oncalltool = async ({ name, arguments: args = {} }, { mcpReq }) => {
    const { raw, parts } = await calls.call(name, args, mcpReq.signal);
    return (
      (raw as CallToolResult | undefined) ?? {
        isError: true,
        content: [{ type: 'text', text: textOf(parts) }],
      }
    );
  };
  bridge.onreadresource = async ({ uri }, { mcpReq }) => {
    const { raw, parts } = await calls.call('read_resource', { uri }, mcpReq.signal);
    if (!raw) throw new Error(textOf(parts));
    return raw as ReadResourceResult;
  };
  bridge.onopenlink = async ({ url }, { mcpReq }) => ({
    isError: !(await consent.openLink(url, mcpReq.signal)),
  });
  bridge.onmessage = async ({ content }) => {
    const text = content
      .flatMap((block) => (block.type === 'text' ? [block.text] : []))
      .join('\n')
      .trim();
    return { isError: !text || !(await consent.sendMessage(text)) };
  };
  bridge.onloggingmessage = ({ level, data }) => log(`${level}: ${JSON.stringify(data)}`);
  return bridge;
}

function contextOf(dark: boolean, variables: Record<string, string>): McpUiHostContext {
  return {
    theme: dark ? 'dark' : 'light',
    styles: { variables: variables as McpUiStyles },
    displayMode: 'fullscreen',
    availableDisplayModes: ['fullscreen'],
    locale: vscode.env.language,
    platform: vscode.env.uiKind === vscode.UIKind.Web ? 'web' : 'desktop',
  };
}

/** The app's frame inherits this page's policy, so the page's own script is inline as the app's are. */
async function pageAround({ context }: Parts, policy: string): Promise<string> {
  const script = await fs.readFile(context.asAbsolutePath('dist/webview/frame.js'), 'utf8');
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <title>App</title>
    <style>iframe { position: fixed; inset: 0; width: 100%; height: 100%; border: 0; }</style>
  </head>
  <body><script>${script}</script></body>
</html>`;
}
