// Entries for `rootbound.servers`, with whatever has to run behind them.
import path from 'node:path';
import { ROOT, startDaemon, type Command } from '../../../scripts/processes.ts';
import { node22 } from '../../../scripts/programs.ts';
import { deadAddress, defer, listen, readJson, sendJson } from '../scratch.ts';
import { bareAnswer, type Rpc } from './bare.ts';
import { bundleOf, type Bundled } from './bundles.ts';

function node(server: Bundled, ...args: string[]): Command {
  return [process.execPath, bundleOf(server), ...args];
}

function stdio([command, ...args]: Command) {
  return { command, args };
}

async function http(command: Command, env = {}) {
  const daemon = await startDaemon(command, /listening on (\S+)\n/, { env });
  defer(() => daemon.stop());
  return { url: daemon.address };
}

export const basics = stdio(node('basics'));

export const rogue = stdio(node('rogue'));

export const liar = stdio(node('rogue', 'claims-read-only'));

/** It needs a Node that has SQLite. */
export async function holder(...args: string[]) {
  return stdio([await node22(), '--no-warnings', bundleOf('holder'), ...args]);
}

export const analysis = stdio(node('analysis'));

function reference(name: string) {
  return stdio([
    process.execPath,
    path.join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`),
  ]);
}

export const [everything, filesystem, memory] = [
  reference('everything'),
  reference('filesystem'),
  reference('memory'),
];

/** One of the official examples of MCP Apps. */
export function exampleApp(name: string) {
  const { command, args } = reference(name);
  return { command, args: [...args, '--stdio'] };
}

export function stdioFixture(era = 'legacy') {
  return stdio(node('serve', 'stdio', era));
}

export const WIRES = [
  ['stdio', 'legacy'],
  ['stdio', 'modern'],
  ['http', 'legacy'],
  ['http', 'modern'],
] as const;

export async function fixture(transport: string, era: string) {
  return transport === 'stdio' ? stdioFixture(era) : http(node('serve', transport, era));
}

export async function library(transport: string, era: string) {
  const command = node('serve', transport, era, 'library');
  return transport === 'stdio' ? stdio(command) : http(command);
}

/** An HTTP fixture that comes back at the same address, having forgotten everything. */
export async function restartable(era: string) {
  const start = async (PORT: string) => {
    const daemon = await startDaemon(
      node('serve', 'http', era, 'library'),
      /listening on (\S+)\n/,
      { env: { PORT } },
    );
    defer(() => daemon.stop());
    return daemon;
  };
  const first = await start('0');
  return {
    url: first.address,
    restart: () => first.stop().then(() => start(new URL(first.address).port)),
  };
}

export async function everythingOver(transport: 'stdio' | 'streamableHttp' | 'sse') {
  if (transport === 'stdio') return everything;
  const address = await deadAddress();
  const env = { PORT: new URL(address).port };
  const daemon = await startDaemon([everything.command, ...everything.args, transport], /on port/, {
    env,
  });
  defer(() => daemon.stop());
  return { url: `${address}/${transport === 'sse' ? 'sse' : 'mcp'}` };
}

export function bareStdio(...habit: string[]) {
  return stdio(node('bare-stdio', ...habit));
}

/** How hand-written servers answer a request that they do not know. */
export const SHRUGS = {
  'a 500': [500, { error: 'unknown method' }],
  'a 202': [202, undefined],
  'a 200 with a null id': [
    200,
    { jsonrpc: '2.0', id: null, error: { code: -32601, message: 'Method not found' } },
  ],
  'a 404': [404, {}],
} satisfies Record<string, [number, unknown]>;

export async function bareHttp(
  [status, body]: [number, unknown] = SHRUGS['a 500'],
  tools?: unknown[],
) {
  const { url } = await listen(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(404).end();
    const answer = bareAnswer(await readJson<Rpc>(request), tools);
    return answer ? sendJson(response, 200, answer) : sendJson(response, status, body);
  });
  return { url };
}

/** The example weather server, on a stand-in for the National Weather Service. */
export async function weather() {
  const { url } = await listen((request, response) => {
    const problem = (status: number, detail: string) =>
      sendJson(response, status, { status, title: 'Problem', detail });
    if (!request.headers['user-agent']?.includes('rootbound')) return problem(403, 'Access Denied');
    if (request.url === '/gridpoints/OKX/33,35/forecast')
      return sendJson(response, 200, { properties: { periods: PERIODS } });
    const point = /^\/points\/(-?\d+(?:\.\d{1,4})?),(-?\d+(?:\.\d{1,4})?)$/.exec(request.url ?? '');
    if (!point)
      return problem(
        400,
        'The precision of latitude/longitude points is limited to 4 decimal digits',
      );
    if (Number(point[2]) > 0) return problem(404, 'Unable to provide data for requested point');
    return sendJson(response, 200, {
      properties: { forecast: `${url}/gridpoints/OKX/33,35/forecast` },
    });
  });
  return http(node('weather'), { PORT: '0', NWS_API_URL: url });
}

const PERIODS = [
  { name: 'Today', temperature: 37, temperatureUnit: 'F', detailedForecast: 'Sunny and windy.' },
  {
    name: 'Tonight',
    temperature: { value: -5, unitCode: 'wmoUnit:degC' },
    detailedForecast: 'Light snow.',
  },
];
