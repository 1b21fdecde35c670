import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseJson } from '../../src/base/json.ts';

type CleanUp = () => unknown;
let pending: CleanUp[] = [];

/** Runs after the current test, last in first out. */
export function defer(action: CleanUp) {
  pending.push(action);
}

export async function cleanUp(actions = pending) {
  const errors: unknown[] = [];
  for (const action of actions.splice(0).reverse()) {
    await Promise.resolve()
      .then(action)
      .catch((error: unknown) => errors.push(error));
  }
  if (errors.length > 0) throw errors[0];
}

/** Sets something up for a whole `describe`: what it defers runs after the last test. */
export function forSuite(setUp: () => Promise<void>) {
  const own: CleanUp[] = [];
  before(async () => {
    const outer = pending;
    pending = own;
    await setUp().finally(() => (pending = outer));
  });
  after(() => cleanUp(own));
}

export type Files = Record<string, string | Uint8Array>;

export function writeFiles(folder: string, files: Files) {
  for (const [name, contents] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), contents);
  }
}

export function scratch(files: Files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'rb-')));
  defer(() => remove(folder));
  writeFiles(folder, files);
  return folder;
}

/** A process that is ending may still add files, and only the asynchronous `rm` lists them again. */
export async function remove(folder: string) {
  try {
    fs.rmSync(folder, { recursive: true, force: true });
  } catch {
    await fs.promises.rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** An HTTP server on loopback. */
export async function listen(
  handle: (request: IncomingMessage, response: ServerResponse) => unknown,
) {
  const server = createServer((request, response) => void handle(request, response));
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = async () => {
    server.close();
    server.closeAllConnections();
    await sleep(0);
  };
  defer(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

/** The address of a server of ours that has stopped. */
export async function deadAddress() {
  const { url, close } = await listen(() => undefined);
  await close();
  return url;
}

export async function readJson<T>(request: IncomingMessage) {
  return (parseJson(await text(request)) ?? null) as T;
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}) {
  response
    .writeHead(status, { 'content-type': 'application/json', ...headers })
    .end(JSON.stringify(body));
}

export async function until<T>(probe: () => T | Promise<T>, ms = 20_000): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(10)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${probe.toString()}`);
}

/** An orphan that nothing has reaped, as happens in a container, does not count. */
export function isRunning(pid: number) {
  try {
    process.kill(pid, 0);
    return (
      process.platform !== 'linux' || !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'))
    );
  } catch {
    return false;
  }
}

/** Whether any process has this text in its command line, also inside a sandbox. */
export function isRunningWith(text: string) {
  return execFileSync('ps', ['-eww', '-o', 'args'], { encoding: 'utf8' }).includes(text);
}

/** Skips a test or a suite, loudly, on any other system. */
export function onlyOn(context: Mocha.Context, ...platforms: NodeJS.Platform[]) {
  if (platforms.includes(process.platform)) return;
  console.log(`    Skipped: this runs only on ${platforms.join(' and ')}.`);
  context.skip();
}
