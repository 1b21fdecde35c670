// What the tests of receipts and undo share.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { reverseUndos, undoCalls } from '../../src/core/agent/changes/undo.ts';
import type { Conflict } from '../../src/core/chat/questions/question.ts';
import { digestOf } from '../../src/base/digest.ts';
import { undoneRowsOf, undoStateOf } from '../../src/core/chat/undo-state.ts';
import { encodePath, walk } from '../../src/sandbox/journal/file-names.ts';
import type { Script } from './front-end.ts';
import { ALLOW_ALL, startHost, type Host, type Options } from './host.ts';
import { scratch, type Files } from './scratch.ts';
import { rogue } from './servers/entries.ts';

export const ALLOW_ACTING = [
  ...ALLOW_ALL,
  ...['write_file', 'edit_file', 'run_command'].map((tool) => ({
    tool: `workspace/${tool}`,
    action: 'allow',
  })),
];

/** Every path below a folder, with its type, its mode and its bytes or target. */
export function contentsOf(folder: string): Record<string, string> {
  const contents: Record<string, string> = {};
  for (const [file, stats] of [...walk(folder)].slice(1)) {
    const held = stats.isSymbolicLink()
      ? fs.readlinkSync(encodePath(file))
      : stats.isFile()
        ? fs.readFileSync(encodePath(file), 'latin1')
        : '';
    // A failing comparison of megabytes would take minutes to print.
    const shown = held.length > 100_000 ? `${digestOf(held)} ${held.slice(-1000)}` : held;
    contents[path.relative(folder, file)] = `${stats.mode.toString(8)} ${shown}`;
  }
  return contents;
}

/** A script that does `work`, says so, and goes on until the test lets it. */
export function waiting(work: string) {
  return `${work}; touch flags/begun; while [ ! -e flags/go ]; do sleep 0.02; done; rm flags/begun`;
}

export const FLAGS = { 'flags/keep': '' };

/** For each receipt, whether the panel shows each of its rows as undone. */
export function undoneOf(host: Host) {
  const state = undoStateOf(host.agent.chat.events);
  return host
    .events('receipt')
    .filter(({ total }) => total > 0)
    .map(({ call, files }) => files.map((_, row) => undoneRowsOf(state, call).has(row)));
}

/** Answers the question about conflicts, and keeps what it asked in `asked`. */
export function answering(choice?: 'skip' | 'overwrite') {
  const resolve = (conflicts: Conflict[]) => {
    resolve.asked = conflicts.map(({ path: name, why }) => `${name} ${why}`);
    return Promise.resolve(choice);
  };
  resolve.asked = [] as string[];
  return resolve;
}

export function git(folder: string, ...args: string[]) {
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  return execFileSync('git', [...identity, ...args], {
    cwd: folder,
    encoding: 'utf8',
    env,
    stdio: 'pipe',
    maxBuffer: Infinity,
  });
}

export function commitAll(folder: string) {
  git(folder, 'init', '-q');
  git(folder, 'add', '-A');
  git(folder, 'commit', '-qm', 'First');
}

export type ResolveConflicts = NonNullable<Script['conflicts']>;

export const noConflicts: ResolveConflicts = (conflicts) =>
  assert.fail(`Nobody expected these conflicts: ${JSON.stringify(conflicts)}`);

/** Undoes every call of the open chat, as the button at the end of a turn does. */
export function undoAll(host: Host, resolve = noConflicts) {
  host.script.conflicts = resolve;
  return undoCalls(host.agent, { calls: host.events('receipt').map(({ call }) => call) });
}

/** Undoes one receipt, or one of its rows. */
export function undoReceipt(host: Host, index: number, resolve = noConflicts, row?: number) {
  host.script.conflicts = resolve;
  return undoCalls(host.agent, { calls: [host.events('receipt').at(index)!.call], row });
}

export function reverseLast(host: Host, resolve = noConflicts) {
  host.script.conflicts = resolve;
  return reverseUndos(host.agent, [host.events('undo').at(-1)!.id]);
}

/** A host on a folder with these files, and with a server `s` that runs any script there. */
export async function hostOn(files: Files, options: Options = {}) {
  const folder = options.folders?.[0] ?? scratch(files);
  const host = await startHost({
    folders: [folder],
    servers: { s: rogue },
    rules: ALLOW_ACTING,
    ...options,
  });
  return {
    host,
    folder,
    at: (name: string) => path.join(folder, name),
    read: (name: string) => fs.readFileSync(path.join(folder, name), 'utf8'),
    shell: (script: string) => host.call('s__shell', { target: script }),
    command: (command: string) => host.call('run_command', { command }),
    /** The rows of a receipt, each as one line. */
    rows: (index = -1) =>
      host
        .events('receipt')
        .at(index)!
        .files.map(({ kind, from, path: name, added, removed, count, by, gap }) =>
          [
            kind,
            from,
            name,
            count && `(${count})`,
            added !== undefined && `+${added} -${removed}`,
            by,
            gap,
          ]
            .filter(Boolean)
            .join(' '),
        ),
  };
}
