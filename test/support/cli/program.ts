// Runs the built command line as a user does, with a scratch home and the scripted model.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { buildCli } from '../../../scripts/build-cli.ts';
import { ROOT } from '../../../scripts/processes.ts';
import type { ChatEvent } from '../../../src/core/chat/events.ts';
import { KEY } from '../models/anthropic.ts';
import { SCRIPTED } from '../models/providers.ts';
import { scripted } from '../models/script.ts';
import { defer, scratch, until, writeFiles, type Files } from '../scratch.ts';

let building: Promise<string[]> | undefined;

/** Each of mocha's jobs has a build of its own, so that none removes one that another is running. */
export function builtProgram() {
  const folder = path.join(ROOT, '.tools', `test-cli-${process.env.MOCHA_WORKER_ID ?? 0}`);
  return (building ??= buildCli(folder).then(() => [
    process.execPath,
    path.join(folder, 'rootbound.js'),
  ]));
}

interface Start {
  stdin?: string | Buffer;
  env?: NodeJS.ProcessEnv;
}

export async function commandLine(
  options: { files?: Files; settings?: object; program?: string[]; folder?: string } = {},
) {
  const [command = '', ...prefix] = options.program ?? (await builtProgram());
  const model = await scripted(SCRIPTED.anthropic.dialect);
  const [folder, home] = [options.folder ?? scratch(options.files), scratch()];
  const settings = {
    'rootbound.model': SCRIPTED.anthropic.model,
    'rootbound.anthropic.baseUrl': model.url,
    ...options.settings,
  };
  writeFiles(home, { '.rootbound/settings.json': JSON.stringify(settings) });
  const env = { PATH: process.env.PATH, HOME: home, USERPROFILE: home, ANTHROPIC_API_KEY: KEY };

  function launch(program: string, args: string[], extra?: NodeJS.ProcessEnv) {
    const child = spawn(program, args, { cwd: folder, env: { ...env, ...extra } });
    const seen = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (text: string) => (seen[name] += text));
    child.stdin.on('error', () => undefined);
    const ended = once(child, 'close').then(([code]) => ({ code: code as number, ...seen }));
    defer(() => (child.kill(), ended));
    return { child, seen, ended };
  }

  /** stdin stays open until the test ends it. */
  const start = (args: string[], extra?: NodeJS.ProcessEnv) =>
    launch(command, [...prefix, ...args], extra);

  return {
    model,
    folder,
    home,
    start,
    read: (file: string) => fs.readFileSync(path.join(folder, file), 'utf8'),
    has: (file: string) => fs.existsSync(path.join(folder, file)),
    /** Writes a file for `--config`, outside the workspace. */
    config(servers: object, others = {}) {
      writeFiles(home, { 'mcp.json': JSON.stringify({ servers, ...others }) });
      return ['--config', path.join(home, 'mcp.json')];
    },
    run(args: string[], { stdin = '', env }: Start = {}) {
      const { child, ended } = start(args, env);
      child.stdin.end(stdin);
      return ended;
    },
    /** Runs it in a terminal of util-linux's `script`. `before` is shell text, such as a pipe's left side. */
    inTerminal(args: string[], { before = 'exec', env }: Start & { before?: string } = {}) {
      const words = [command, ...prefix, ...args].map(
        (word) => `'${word.replaceAll("'", "'\\''")}'`,
      );
      const line = `stty cols 120; ${before} ${words.join(' ')}`;
      const { child, seen, ended } = launch('script', ['-qefc', line, '/dev/null'], {
        TERM: 'xterm',
        ...env,
      });
      const text = () => stripVTControlCharacters(seen.stdout).replaceAll('\r', '');
      let read = 0;
      return {
        text,
        ended,
        /** Waits for this text and the prompt after it, and types the keys. Gives what was shown meanwhile. */
        async answer(shown: string, keys: string) {
          const fresh = await until(() => {
            const fresh = text().slice(read);
            return fresh.includes(shown) && fresh.slice(fresh.indexOf(shown)).includes(' > ')
              ? fresh
              : undefined;
          }).catch(() => Promise.reject(new Error(`No "${shown}" in:\n${text()}`)));
          read += fresh.length;
          child.stdin.write(keys);
          return fresh;
        },
        type: (keys: string) => child.stdin.write(keys),
      };
    },
  };
}

export function eventsIn(stdout: string) {
  return stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line) as ChatEvent & { at: number });
}
