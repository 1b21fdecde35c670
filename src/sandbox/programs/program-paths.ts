// Finds the paths that a server has to read in order to run at all: its program, and nothing else.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Command } from '../process/command.ts';
import { findOnWindows } from '../process/spawn-windows.ts';
import { splitOptions } from '../process/split-options.ts';
import { isInside, isInsideAny } from '../../base/folders.ts';
import { ancestorsOf, findProgram, linksTo, realPath, statOf } from '../../base/real-paths.ts';
import { parseUvRun } from './uv-run.ts';

const SCRIPT = /\.([cm]?[jt]s|py|rb|php|sh|jar|dll)$/;
const WINDOWS_SCRIPT = /\.(cmd|bat|ps1|exe)$/i;
const PRELOADS = /^(--import|--require|-r|--loader|--experimental-loader)$/;
const MANIFESTS = ['package.json', 'pyproject.toml'];

/**
 * The parts of an installation prefix. `share` and `etc` are left out, because programs keep their
 * users' data there.
 */
export const INSTALLATION_PARTS = [
  'bin',
  'lib',
  'lib64',
  'libexec',
  'ssl',
  'pyvenv.cfg',
  'conf',
  'release',
];
const HOMEBREW_PARTS = ['Cellar', 'opt', 'bin', 'lib', 'etc/ca-certificates', 'etc/openssl@3'];

export interface HostPaths {
  home: string;
  /** The real paths of the open folders, which only the roots give access to. */
  folders: readonly string[];
  searchPath: string;
}

export function programPaths(launch: Command, bounds: HostPaths): string[] {
  const { command, args, cwd } = launch;
  const { home, folders, searchPath } = bounds;
  const isWide = (folder: string): boolean =>
    [home, ...folders].some((other) => isInside(folder, other));
  const inWorkspace = (file: string): boolean => isInsideAny(folders, file);
  const found = new Set<string>();
  const isWindows = process.platform === 'win32';

  function addProgram(name: string): void {
    const file = isWindows
      ? findOnWindows({ command: name, cwd, env: { PATH: searchPath, ...launch.env } })
      : findProgram(name, searchPath, cwd);
    const real = file && realPath(file);
    if (!file || !real || found.has(file)) return;
    found.add(file);
    // A virtual environment links to an interpreter, and both have libraries of their own.
    for (const hop of [...linksTo(file).map(([link]) => link), real]) {
      for (const part of installationOf(hop, home)) if (!isWide(part)) found.add(part);
    }
    const [interpreter, ...rest] = shebangOf(real);
    if (interpreter)
      addProgram(
        interpreter.endsWith('/env')
          ? (rest.find((word) => !word.startsWith('-')) ?? '')
          : interpreter,
      );
    if (interpreter && (SCRIPT.test(real) || real.includes('/node_modules/'))) addScript(file);
    if (path.basename(real) === 'uvx') addProgram(path.join(path.dirname(real), 'uv'));
  }

  function addScript(file: string): void {
    const real = realPath(file);
    // A server that can write to the workspace could aim a link there at any other package.
    if (!real || (!inWorkspace(real) && linksTo(file).some(([link]) => inWorkspace(link)))) return;
    const above = ancestorsOf(real);
    const manifest = above
      .flatMap((folder) => MANIFESTS.map((name) => path.join(folder, name)))
      .find((file) => statOf(file)?.isFile());
    const owner = manifest && path.dirname(manifest);
    // If the package contains the workspace, only the subfolder that leads to the script is
    // readable.
    const branch =
      owner && !isInside(owner, home)
        ? above.findLast((folder) => isInside(owner, folder) && !isWide(folder))
        : undefined;
    const modules = above
      .map((folder) => path.join(folder, 'node_modules'))
      .filter((folder) => realPath(folder)?.endsWith('/node_modules'));
    for (const part of [
      file,
      ...(manifest ? [manifest] : []),
      ...(branch ? [branch] : siblingsOf(real, home)),
      ...modules,
    ])
      found.add(part);
  }

  addProgram(command);
  // Entries for Windows often start their program with `cmd /c` or `powershell -File`.
  if (isWindows)
    for (const [at, arg] of args.entries())
      if (WINDOWS_SCRIPT.test(arg) || /^\/c$/i.test(args[at - 1] ?? '')) addProgram(arg);
  const uvRun = parseUvRun(launch, home);
  scriptsIn(args, uvRun?.cwd ?? cwd).forEach(addScript);
  classPathOf(launch).forEach((jar) => found.add(jar));
  if (uvRun?.project) {
    const real = realPath(uvRun.project) ?? '';
    const isLinked = linksTo(uvRun.project).some(([link]) => inWorkspace(link));
    if (!isWide(real) && !isLinked && !inWorkspace(real)) found.add(uvRun.project);
    // The interpreter that a .venv links to is often one that uv keeps in the home folder.
    const python = path.join(uvRun.project, '.venv/bin/python');
    if (/\/bin\/python[\d.]*$/.test(realPath(python) ?? '')) addProgram(python);
  }
  return [...found].filter((file) => realPath(file));
}

export function installationOf(file: string, home: string, parts = INSTALLATION_PARTS): string[] {
  const folder = path.dirname(file);
  const prefix = path.dirname(folder);
  const brew = /^(.*)\/Cellar\//.exec(file)?.[1];
  if (brew) return HOMEBREW_PARTS.map((part) => path.join(brew, part));
  // A `shims` folder belongs to a version manager, such as pyenv.
  if (path.basename(folder) === 'shims')
    return [
      'shims',
      'versions',
      'version',
      'installs',
      'plugins',
      'pyenv.d',
      ...INSTALLATION_PARTS,
    ].map((part) => path.join(prefix, part));
  // A prefix such as ~/.local holds many programs and their data, so it is not one installation.
  const shared = isInside(prefix, home) || path.dirname(prefix) === home;
  const own =
    path.basename(folder) === 'bin' &&
    (!shared || statOf(path.join(prefix, 'pyvenv.cfg')) || statOf(path.join(prefix, 'conda-meta')));
  return own
    ? parts
        .map((part) => path.join(prefix, part))
        .filter((part) => isInside(prefix, realPath(part) ?? '/'))
    : [];
}

/**
 * Returns the script that a command runs, and those that it preloads. Later arguments are only
 * data.
 */
function scriptsIn(args: readonly string[], cwd: string): string[] {
  const scripts: string[] = [];
  const words = splitOptions(args);
  for (const [index, word] of words.entries()) {
    const file = word.startsWith('file:///') ? fileURLToPath(word) : path.resolve(cwd, word);
    const real = realPath(file) ?? '';
    if (!statOf(real)?.isFile() || !(SCRIPT.test(real) || shebangOf(real).length > 0)) continue;
    scripts.push(file);
    if (!PRELOADS.test(words[index - 1] ?? '')) break;
  }
  return scripts;
}

/** Returns the archives that `java -cp a.jar:lib/*` names. */
function classPathOf({ command, args, cwd }: Command): string[] {
  const at = args.findIndex((arg) => /^(-cp|--?class-?path)$/.test(arg));
  const entries = path.basename(command) === 'java' && at >= 0 ? args[at + 1]?.split(':') : [];
  return (entries ?? [])
    .flatMap((entry) => {
      const file = path.resolve(cwd, entry);
      const folder = path.dirname(file);
      const isAll = path.basename(file) === '*' && statOf(folder)?.isDirectory();
      return isAll ? fs.readdirSync(folder).map((name) => path.join(folder, name)) : file;
    })
    .filter((file) => realPath(file)?.endsWith('.jar'));
}

/** A script with no package may still import the scripts beside it. */
function siblingsOf(script: string, home: string): string[] {
  const folder = path.dirname(script);
  if (isInside(folder, home) || !SCRIPT.test(script)) return [];
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && path.extname(entry.name) === path.extname(script))
    .map(({ name }) => path.join(folder, name));
}

function shebangOf(file: string): string[] {
  const head = Buffer.alloc(256);
  const descriptor = fs.openSync(file, 'r');
  const length = fs.readSync(descriptor, head);
  fs.closeSync(descriptor);
  return (
    /^#! *(.*)/
      .exec(head.toString('utf8', 0, length))?.[1]
      ?.trim()
      .split(/\s+/) ?? []
  );
}
