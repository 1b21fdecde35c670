// Widely used servers from their makers, each with an entry as its README has it, and so with the
// default access. The user allows only what a server needs, which is a local stand-in for its service.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { findChromium, TOOLS } from '../../scripts/programs.ts';
import { textOf } from '../../src/core/chat/events.ts';
import { startHost } from '../support/host.ts';
import { listen, scratch, sendJson } from '../support/scratch.ts';
import { onlineMachine } from './runtimes.ts';

const npx = (...args: string[]) => ({ command: 'npx', args: ['-y', ...args] });
const uvx = (...args: string[]) => ({ command: 'uvx', args });

function go(module: string, ...args: string[]) {
  const GOBIN = path.join(TOOLS, 'go-servers');
  execFileSync('go', ['install', module], { env: { ...process.env, GOBIN }, stdio: 'inherit' });
  return { command: path.join(GOBIN, path.basename(module).split('@')[0]!), args };
}

function javaSdk() {
  const folder = path.join(TOOLS, 'java-sdk');
  const ids = (group: string, artifact: string, version: string) =>
    `<groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>`;
  const sdk = `<dependency>${ids('io.modelcontextprotocol.sdk', 'mcp', '0.10.0')}</dependency>`;
  const cwd = scratch({
    'pom.xml': `<project><modelVersion>4.0.0</modelVersion>${ids('a', 'a', '1')}<dependencies>${sdk}</dependencies></project>`,
  });
  const copy = ['-q', 'dependency:copy-dependencies', `-DoutputDirectory=${folder}`];
  if (!fs.existsSync(folder)) execFileSync('mvn', copy, { cwd, stdio: 'inherit' });
  return folder;
}

const JAVA_SERVER = `import io.modelcontextprotocol.server.*;
import io.modelcontextprotocol.spec.McpSchema.*;
import java.net.URI;
import java.net.http.*;

class Server {
  public static void main(String[] words) throws Exception {
    var client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    McpServer.sync(new io.modelcontextprotocol.server.transport.StdioServerTransportProvider())
      .tool(new Tool("get", "Gets a page.", "{\\"type\\":\\"object\\"}"), (exchange, args) -> {
        var request = HttpRequest.newBuilder(URI.create((String) args.get("url"))).build();
        return new CallToolResult(client.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join().body(), false);
      })
      .build();
    Thread.currentThread().join();
  }
}`;

/** `at` is the workspace, and `service` the address of the stand-in. */
type Case = (places: { at: string; service: string }) => Promise<Call> | Call;
interface Call {
  entry: object;
  tool: string;
  args?: Record<string, unknown>;
  expected: RegExp;
  online?: true;
}

const SERVERS: Record<string, Case> = {
  filesystem: ({ at }) => ({
    entry: npx('@modelcontextprotocol/server-filesystem', '.'),
    tool: 'read_text_file',
    args: { path: `${at}/a.html` },
    expected: /日本語/,
  }),
  memory: () => ({
    entry: npx('@modelcontextprotocol/server-memory'),
    tool: 'create_entities',
    args: { entities: [{ name: '花子', entityType: 'person', observations: [] }] },
    expected: /花子/,
  }),
  'sequential-thinking': () => ({
    entry: npx('@modelcontextprotocol/server-sequential-thinking'),
    tool: 'sequentialthinking',
    args: { thought: 'One.', thoughtNumber: 1, totalThoughts: 1, nextThoughtNeeded: false },
    expected: /"thoughtHistoryLength": ?1/,
  }),
  eslint: ({ at }) => ({
    entry: npx('@eslint/mcp'),
    tool: 'lint-files',
    args: { filePaths: [`${at}/a.js`] },
    expected: /no-debugger/,
  }),
  playwright: async ({ service }) => ({
    entry: npx('@playwright/mcp', '--executable-path', await findChromium()),
    tool: 'browser_navigate',
    args: { url: `${service}/page` },
    expected: /Page Title: 天気/,
    online: true,
  }),
  git: ({ at }) => ({
    entry: uvx('mcp-server-git'),
    tool: 'git_status',
    args: { repo_path: at },
    expected: /a\.html/,
  }),
  time: () => ({
    entry: uvx('mcp-server-time'),
    tool: 'convert_time',
    args: { source_timezone: 'UTC', time: '00:00', target_timezone: 'Asia/Tokyo' },
    expected: /T09:00:00\+09:00/,
  }),
  fetch: ({ service }) => ({
    entry: uvx('mcp-server-fetch'),
    tool: 'fetch',
    args: { url: `${service}/page` },
    expected: /晴れ/,
    online: true,
  }),
  markitdown: ({ at }) => ({
    entry: uvx('markitdown-mcp'),
    tool: 'convert_to_markdown',
    args: { uri: pathToFileURL(`${at}/a.html`).href },
    expected: /# 日本語/,
  }),
  duckdb: () => ({
    entry: uvx('mcp-server-motherduck', '--db-path', ':memory:', '--read-write'),
    tool: 'execute_query',
    args: { sql: 'select 6 * 7' },
    expected: /42/,
  }),
  gopls: () => ({
    entry: go('golang.org/x/tools/gopls@v0.20.0', 'mcp'),
    tool: 'go_search',
    args: { query: 'Rootbound' },
    expected: /a\.go/,
  }),
  grafana: ({ service }) => ({
    entry: {
      ...go('github.com/grafana/mcp-grafana/cmd/mcp-grafana@v0.7.0'),
      env: { GRAFANA_URL: service },
    },
    tool: 'list_datasources',
    expected: /stand-in/,
    online: true,
  }),
  "the Java SDK's server": ({ at, service }) => {
    fs.writeFileSync(path.join(at, 'Server.java'), JAVA_SERVER);
    const args = ['-cp', `${javaSdk()}/*`, 'Server.java'];
    return {
      entry: { command: 'java', args },
      tool: 'get',
      args: { url: `${service}/page` },
      expected: /天気/,
      online: true,
    };
  },
};

function standIn() {
  return listen(({ url = '' }, response) => {
    if (url.endsWith('/datasources')) return sendJson(response, 200, [{ id: 1, name: 'stand-in' }]);
    if (url !== '/page') return response.writeHead(404).end();
    return response
      .setHeader('content-type', 'text/html; charset=utf-8')
      .end('<title>天気</title><p>晴れ</p>');
  });
}

describe('real servers, confined', function () {
  this.timeout(900_000);

  for (const [name, callOf] of Object.entries(SERVERS)) {
    it(name, async () => {
      const at = scratch({
        'a.html': '<meta charset="utf-8"><h1>日本語</h1>',
        'a.js': 'debugger;',
        'eslint.config.mjs': 'export default [{ rules: { "no-debugger": 2 } }];',
        'a.go': 'package a\n\nfunc Rootbound() {}\n',
        'go.mod': 'module a\n\ngo 1.22\n',
      });
      execFileSync('git', ['init', '--quiet'], { cwd: at });
      const { url: service } = await standIn();
      const { entry, tool, args = {}, expected, online } = await callOf({ at, service });
      const host = await startHost({
        folders: [at],
        servers: { s: entry },
        machine: await onlineMachine(),
      });
      const asked: string[] = [];
      const { port } = new URL(service);
      host.openChats.listen(() => {
        for (const card of host.agent.chat.live.questions) {
          if (card.type !== 'host') continue;
          asked.push(card.host);
          const isNeeded = card.host.endsWith(`:${port}`);
          host.agent.chat.answer(card.id, { type: isNeeded ? 'host' : 'deny' });
        }
      });
      const server = await host.servers.ready('s');
      await host.run(`s__${tool}`, args);
      if (asked.length > 0) console.log(`      It asked for ${[...new Set(asked)].join(', ')}.`);
      const { outcome, parts, hosts = [] } = host.events('result').at(-1)!;
      assert.match(textOf(parts), expected, `${textOf(parts)}\n${host.log.join('\n')}`);
      const contacted = hosts.filter(
        (each) => each.outcome === 'contacted' && each.host.endsWith(port),
      ).length;
      assert.deepEqual(
        [outcome, server.confinementStatus, contacted],
        ['ok', 'confined', online ? 1 : 0],
      );
    });
  }
});
