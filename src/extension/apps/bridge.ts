// Answers an app's requests. This runs in the extension host, out of the app's reach.
import type { CallToolResult, ReadResourceResult } from '@modelcontextprotocol/client';
import { AppBridge } from '@modelcontextprotocol/ext-apps/app-bridge';
import type { Listing } from '../../mcp/host.ts';
import { limitedLog } from '../../mcp/transport/message-limits.ts';
import type { Agent } from '../../core/agent/agent.ts';
import type { AppCalls } from '../../core/agent/app-calls.ts';
import { textOf } from '../../core/chat/events.ts';
import { AppConsent } from './consent.ts';
import type { EditorContext } from '../context.ts';

const CAPABILITIES = {
  serverTools: {},
  serverResources: {},
  openLinks: {},
  message: { text: {} },
  logging: {},
};

/** The bridge is given no MCP client, so it forwards nothing to the server by itself. */
export function bridgeFor(
  editor: EditorContext,
  agent: Agent,
  server: string,
  calls: AppCalls,
): AppBridge {
  const { version } = editor.context.extension.packageJSON as { version: string };
  const bridge = new AppBridge(null, { name: 'rootbound', version }, CAPABILITIES);
  const consent = new AppConsent(editor, agent, server);
  const log = limitedLog(
    (line) => editor.logs.append(server, `app: ${line}`),
    (text) => editor.secrets.redact(text, server),
  );

  const listingOf = (): Listing | undefined => editor.servers.named(server)?.listing;

  bridge.onlistresources = () =>
    Promise.resolve({ resources: editor.secrets.redactAll(listingOf()?.resources ?? []) });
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
    if (listingOf()?.tools.some(({ name }) => name === 'read_resource'))
      throw new Error('Its server has a read_resource tool of its own. Call that instead.');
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
