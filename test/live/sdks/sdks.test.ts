// A server on the latest release of each SDK, confined and with no "protocol" key.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { parseJson } from '../../../src/base/json.ts';
import { textOf } from '../../../src/core/chat/events.ts';
import { startHost } from '../../support/host.ts';
import { scratch } from '../../support/scratch.ts';
import { onlineMachine } from '../runtimes.ts';

type Run = (...command: [string, ...string[]]) => void;

const python = (file: string, name: string) => (run: Run) => {
  run('uv', 'venv', '--quiet');
  run('uv', 'pip', 'install', '--quiet', name);
  return { command: '${workspaceFolder}/.venv/bin/python', args: [file] };
};

/** `other` is a tool that works only in the era which is not chosen at first. */
const SDKS: Record<string, { build(run: Run): object; other?: [tool: string, said: string] }> = {
  TypeScript: {
    build(run) {
      run('npm', 'install', '--silent', '--prefix', '.', '@modelcontextprotocol/server', 'zod');
      return { command: 'node', args: ['official.mjs'] };
    },
    other: ['form_in_session', 'Hello, 花子.'],
  },
  Python: { build: python('official.py', 'mcp') },
  FastMCP: { build: python('fast.py', 'fastmcp'), other: ['sample_in_rounds', 'It said 桜'] },
  Go: {
    build(run) {
      run('go', 'mod', 'init', 'official');
      run('go', 'mod', 'tidy');
      run('go', 'build');
      return { command: '${workspaceFolder}/official' };
    },
    other: ['form_in_session', 'Hello, 花子.'],
  },
};

describe('a server on the SDK', function () {
  this.timeout(900_000);

  for (const [name, sdk] of Object.entries(SDKS)) {
    it(`${name} completes a call, a form and a sampling request`, async () => {
      const cwd = scratch();
      fs.cpSync(import.meta.dirname, cwd, { recursive: true });
      const machine = await onlineMachine();
      const env = { ...process.env, ...machine.env };
      const entry = sdk.build((program, ...args) => void execFileSync(program, args, { cwd, env }));
      const host = await startHost({
        folders: [cwd],
        servers: { s: { ...entry, access: { network: false } } },
        machine,
        dialogs: {
          fillForm: () => Promise.resolve({ action: 'accept', content: { name: '花子' } }),
          confirmSampling: () => Promise.resolve('allow'),
        },
      });
      await host.servers.ready('s');
      async function run(tool: string, args = {}) {
        host.model.play({ text: '桜' });
        await host.run(`s__${tool}`, args);
        return textOf(host.events('result').at(-1)!.parts);
      }

      assert.deepEqual(
        [
          await run('successor', { id: parseJson('1234567890123456789') }),
          await run('form'),
          await run('sample'),
        ],
        ['1234567890123456790', 'Hello, 花子.', 'It said 桜'],
      );
      if (!sdk.other) return;
      const [tool, said] = sdk.other;
      assert.match(await run(tool), /add "protocol": /);
      assert.equal(await run(tool), said);
    });
  }
});
