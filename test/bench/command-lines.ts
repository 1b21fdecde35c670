// `rootbound run` against other agents' command lines. `run.ts` gives this part a network that has
// only loopback, and a process table of its own.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { builtProgram } from '../support/cli/program.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { everything } from '../support/servers/entries.ts';
import { alternately, ratio, type Row } from './figures.ts';
import { startEndpoint } from './loop.ts';
import { PEERS } from './peers.ts';

/** With more steps, the history would outgrow the window that the peers assume for the model. */
const STEPS = 100;
const SIZE = 2000;
const MODEL = 'claude-sonnet-4-5';
const SERVER = { command: process.execPath, args: everything.args };
const binaryOf = (name: string) => path.join(PEERS, 'node_modules', name);

interface Agent {
  command: string[];
  /** Files in its home folder. */
  files: Record<string, object>;
  env?: Record<string, string>;
}

function agentsFor(url: string, rootbound: string[]): Record<string, Agent> {
  return {
    Rootbound: {
      command: [...rootbound, 'run', '--model', `anthropic/${MODEL}`].concat([
        '--base-url',
        url,
        '--allow',
        's/echo',
        'Go.',
      ]),
      files: {
        '.rootbound/settings.json': {
          'rootbound.servers': { s: SERVER },
          'rootbound.limits.maxCost': 1000,
          'rootbound.limits.maxTokens': 1e9,
          'rootbound.models': { [`anthropic/${MODEL}`]: { window: 1e6 } },
        },
      },
    },
    Cline: {
      command: [binaryOf('@cline/cli-linux-x64/bin/cline'), '--compaction', 'off'].concat([
        '--provider',
        'anthropic',
        '--model',
        MODEL,
        '--auto-approve',
        'true',
        '--act',
        'Go on.',
      ]),
      files: {
        '.cline/data/settings/cline_mcp_settings.json': { mcpServers: { s: SERVER } },
        '.cline/data/settings/providers.json': {
          version: 1,
          providers: {
            anthropic: {
              settings: {
                provider: 'anthropic',
                apiKey: 'dummy',
                model: MODEL,
                baseUrl: `${url}/v1`,
              },
              updatedAt: new Date().toISOString(),
            },
          },
        },
      },
      env: { CLINE_NO_AUTO_UPDATE: '1', CLINE_TELEMETRY_DISABLED: '1' },
    },
    opencode: {
      // A title spares it the request with which it would name the chat.
      command: [binaryOf('opencode-linux-x64/bin/opencode'), 'run', '--pure'].concat([
        '--title',
        'Bench',
        '--model',
        `anthropic/${MODEL}`,
        'Go.',
      ]),
      files: {
        '.config/opencode/opencode.json': {
          provider: { anthropic: { options: { baseURL: `${url}/v1` } } },
          mcp: { s: { type: 'local', command: [SERVER.command, ...SERVER.args] } },
        },
      },
      env: Object.fromEntries(
        ['AUTOUPDATE', 'AUTOCOMPACT', 'MODELS_FETCH'].map((it) => [`OPENCODE_DISABLE_${it}`, '1']),
      ),
    },
  };
}

const processIds = () => fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name));

function peakOf(pid: string) {
  try {
    const [, script] = fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
    const kilobytes = /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1];
    return script === SERVER.args[0] ? 0 : Number(kilobytes ?? 0) / 1024;
  } catch {
    // The process has ended since it was listed.
    return 0;
  }
}

/** Runs one turn. Its memory is that of all the agent's processes together, without the server. */
async function runOnce({ command: [program, ...args], env }: Agent, home: string, cwd: string) {
  const earlier = new Set(processIds());
  const own = () => processIds().filter((pid) => !earlier.has(pid));
  let mb = 0;
  const sampling = setInterval(() => {
    mb = Math.max(
      mb,
      own().reduce((sum, pid) => sum + peakOf(pid), 0),
    );
  }, 100);
  const began = performance.timeOrigin + performance.now();
  const child = spawn(program!, args, {
    cwd,
    env: { HOME: home, PATH: process.env.PATH, ANTHROPIC_API_KEY: 'dummy', ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const errors = text(child.stderr);
  const [code] = (await once(child, 'exit')) as [number];
  clearInterval(sampling);
  for (const pid of own()) execFileSync('sh', ['-c', 'kill -9 "$0" 2>&- || true', pid]);
  if (code !== 0) throw new Error(`${program!} exited with ${code}: ${await errors}`);
  return { began, mb };
}

export async function commandLines(): Promise<Row[]> {
  if (process.ppid !== 1) throw new Error('This part needs the namespaces that run.ts makes.');
  const endpoint = await startEndpoint(STEPS, SIZE);
  const agents = Object.entries(agentsFor(endpoint.url, await builtProgram()));
  const [ours = [], ...peers] = await alternately(
    3,
    agents.map(([, agent]) => {
      const [home, cwd] = [scratch(), scratch({ 'README.md': '# Bench\n' })];
      for (const [name, contents] of Object.entries(agent.files))
        writeFiles(home, { [name]: JSON.stringify(contents) });
      return async () => {
        const { began, mb } = await runOnce(agent, home, cwd);
        const times = await endpoint.times();
        return { first: times[0]! - began, step: (times.at(-1)! - times[0]!) / STEPS, mb };
      };
    }),
  );
  return agents.slice(1).flatMap(([peer], index) => {
    const compare = (measure: string, key: 'first' | 'step' | 'mb', target: Row['target']) =>
      ratio(
        `The command line's ${measure}, against ${peer}'s`,
        ours.map((run) => run[key]),
        peers[index]!.map((run) => run[key]),
        key === 'mb' ? 'MB' : 'ms',
        target,
      );
    return [
      compare('time to the first request', 'first', ['below', 1]),
      compare('time per step', 'step', peer === 'Cline' ? ['at most', 0.5] : ['below', 1]),
      compare('peak memory', 'mb', ['below', 1]),
    ];
  });
}
