// A tool's app, in a webview panel of its own.
import fs from 'node:fs/promises';
import type { CallToolResult, JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import type {
  McpUiAppCapabilities,
  McpUiHostContext,
  McpUiStyles,
} from '@modelcontextprotocol/ext-apps/app-bridge';
import * as vscode from 'vscode';
import { appIn, policyFor, type App } from '../../mcp/apps.ts';
import { withSession } from '../../mcp/requests.ts';
import { causeIn } from '../../base/errors/errors.ts';
import { frameMessage, type FrameMessage, type ToFrame } from '../../webview/protocol.ts';
import { AppCalls } from '../../core/agent/app-calls.ts';
import { bridgeFor } from './bridge.ts';
import { askForHosts } from './consent.ts';
import type { EditorContext } from '../context.ts';
import { clip, quoteServerName, escapeQuickInput } from '../dialogs/escape.ts';
import { localize, t } from '../../base/l10n/translate.ts';

type Look = Extract<FrameMessage, { type: 'look' }>;

/** How long an app has to save its work. */
const TEARDOWN_MS = 1000;

export async function openApp(editor: EditorContext, server: string, id: string): Promise<void> {
  const { agent } = editor.openChats;
  const [call, result] = [agent.chat.callOf(id), agent.chat.resultOf(id)];
  if (!call || !result?.app) return;
  const app = await load(editor, server, result.app);
  const hosts = await askForHosts(server, app.hosts);
  if (!hosts) return;
  const page = await hostPageHtml(editor, policyFor(hosts));
  if (!editor.openChats.agents.includes(agent)) return;

  const title = escapeQuickInput(clip(t('{server} app', { server }), 60));
  const panel = vscode.window.createWebviewPanel('rootbound.app', title, vscode.ViewColumn.Beside, {
    enableScripts: true,
    retainContextWhenHidden: true,
    localResourceRoots: [],
  });
  const post = async (message: ToFrame): Promise<void> => {
    await panel.webview.postMessage(message);
  };
  const calls = new AppCalls(agent, server);
  const bridge = bridgeFor(editor, agent, server, calls);
  let look: Look | undefined;
  const describe = (): void =>
    look && bridge.setHostContext(contextOf(look, bridge.getAppCapabilities()));
  bridge.oninitialized = () => {
    describe();
    bridge
      .sendToolInput({ arguments: call.args })
      .then(() => bridge.sendToolResult(result.raw as CallToolResult))
      .catch(() => undefined);
  };
  let closing: Promise<void> | undefined;
  const open = {
    close: (): Promise<void> =>
      (closing ??= bridge
        .teardownResource({}, { timeout: TEARDOWN_MS })
        .catch(() => undefined)
        .then(() => {
          panel.dispose();
          return calls.close();
        })),
  };
  bridge.onrequestteardown = () => void open.close();

  const transport: Transport = {
    start: () => Promise.resolve(),
    send: (rpc) => post({ type: 'rpc', rpc }),
    close: () => Promise.resolve(transport.onclose?.()),
  };

  panel.webview.onDidReceiveMessage((received: unknown) => {
    const { data: message } = frameMessage.safeParse(received);
    if (message?.type === 'ready') void post({ type: 'load', title, html: app.html });
    if (message?.type === 'look') {
      look = message;
      describe();
    }
    if (message?.type === 'rpc') transport.onmessage?.(message.rpc as JSONRPCMessage);
  });
  agent.apps.add(open);
  panel.onDidDispose(
    () =>
      void Promise.allSettled([bridge.close(), calls.close()]).then(() => agent.apps.delete(open)),
  );
  await bridge.connect(transport);
  panel.webview.html = page;
}

async function load({ servers }: EditorContext, serverName: string, uri: string): Promise<App> {
  const server = await servers.ready(serverName);
  const { signal } = new AbortController();
  try {
    const read = await withSession(server, signal, (session) => session.read(uri, { signal }));
    return appIn(read, server.listing?.resources.find((resource) => resource.uri === uri)?._meta);
  } catch (error) {
    throw new Error(
      t('Cannot open the app of {name}: {cause}', {
        name: quoteServerName(serverName),
        cause: localize(causeIn(error)),
      }),
      {
        cause: error,
      },
    );
  }
}

function contextOf(
  { dark, variables, width, height }: Look,
  app: McpUiAppCapabilities | undefined,
): McpUiHostContext {
  // The app always fills the whole panel, so any display mode that it supports will do.
  const modes = app?.availableDisplayModes;
  const displayMode = modes?.includes('fullscreen') ? 'fullscreen' : (modes?.[0] ?? 'fullscreen');
  return {
    theme: dark ? 'dark' : 'light',
    styles: { variables: variables as McpUiStyles },
    displayMode,
    availableDisplayModes: [displayMode],
    containerDimensions: { width, height },
    locale: vscode.env.language,
    platform: vscode.env.uiKind === vscode.UIKind.Web ? 'web' : 'desktop',
  };
}

/**
 * Builds the page that hosts an app. The app's frame inherits this page's content security policy,
 * so the page's own script is inline, as the app's scripts are.
 */
async function hostPageHtml({ context }: EditorContext, policy: string): Promise<string> {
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
