// Fetches a server's packages in a step of its own, which has a network but not the workspace.
import fs from 'node:fs';
import path from 'node:path';
import { digestOf } from '../../base/digest.ts';
import { PACKAGE_NOT_FOUND } from '../../base/errors/patterns.ts';
import { errorExcerpt } from '../../base/errors/excerpt.ts';
import { isInsideAny } from '../../base/folders.ts';
import { realPath, statOf } from '../../base/real-paths.ts';
import type { Command } from '../process/command.ts';
import { cachesIn, installArguments } from './prefetch.ts';
import type { HostPaths } from './program-paths.ts';
import { parseUvRun, type UvRun } from './uv-run.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';

/** The installer gets these of an entry's variables. It gets no others, since it has the network. */
const FOR_INSTALLER =
  /^(PATH|npm_config_.*|NPM_TOKEN|NODE_AUTH_TOKEN|(UV|PIP)_.*|(https?|no)_proxy|NODE_EXTRA_CA_CERTS|SSL_CERT_\w+)$/i;
const PROJECT_FILES = ['pyproject.toml', 'uv.lock', '.python-version'];
/** A finished installation of this name belongs to whichever package its server next starts with. */
export const UNCLAIMED = 'unclaimed';

export interface Installation {
  /** The folder that the packages go into, and the file that says that they are there. */
  folder: string;
  marker: string;
  /** The installer's arguments for each of its runs, and what else it reads. */
  steps: string[][];
  read: string[];
  /** Whether a Python package's step runs npm too. */
  runsNpm?: boolean;
  /** The variables that point both the installer and the server at the packages. */
  env: Record<string, string>;
  /** The further variables of the server. */
  serverEnv: Record<string, string>;
}

/**
 * Returns undefined if nothing has to be fetched first. Each package and version gets a folder of its
 * own, so that an upgrade keeps the server's private home.
 */
export function installationFor(
  launch: Command,
  store: string,
  online: boolean,
  host: HostPaths,
  firstUse?: string,
): Installation | undefined {
  const placeOf = (key: unknown): Installation => {
    const folder = path.join(store, 'packages.v1', digestOf(key));
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    return {
      folder,
      marker: `${folder}.installed`,
      steps: [],
      read: [],
      env: cachesIn(folder),
      serverEnv: {},
    };
  };
  const uvRun = parseUvRun(launch, host.home);
  if (uvRun) return forUvRun(uvRun, online, host, placeOf);

  const args = online ? undefined : installArguments(launch, firstUse);
  if (!args) return undefined;
  const isFirst = !statOf(path.join(store, 'packages.v1'));
  const installation = placeOf(args);
  const unclaimed = path.join(store, 'packages.v1', UNCLAIMED);
  if (statOf(unclaimed) && !statOf(installation.marker)) {
    fs.renameSync(unclaimed, installation.folder);
    fs.writeFileSync(installation.marker, '');
  }
  // With the whole network, npx installs into the private home. Some servers keep their data beside
  // their code, and must not lose it when their network is first limited.
  if (isFirst) copyNpxPackages(store, installation.folder);
  return { ...installation, steps: [args], runsNpm: firstUse !== undefined };
}

/** A link would not do, because npx reinstalls a package that it finds behind one. */
export function copyNpxPackages(store: string, folder: string): void {
  const inHome = path.join(realPath(store) ?? store, 'home/.npm/_npx');
  if (realPath(inHome) === inHome)
    fs.cpSync(inHome, path.join(folder, 'npm/_npx'), { recursive: true, verbatimSymlinks: true });
}

/** A project outside the workspace is read-only, so uv may write neither its lock nor its .venv. */
function forUvRun(
  { cwd, project, options, target }: UvRun,
  online: boolean,
  { folders }: HostPaths,
  placeOf: (key: unknown) => Installation,
): Installation | undefined {
  const inWorkspace = isInsideAny(folders, realPath(project ?? cwd) ?? cwd);
  if (online && (inWorkspace || !project)) return undefined;
  const textOf = (file: string): string =>
    statOf(file)?.isFile() ? fs.readFileSync(file, 'utf8') : '';
  const files = project ? PROJECT_FILES.map((name) => textOf(path.join(project, name))) : [];
  // A script can list its own dependencies in a comment (PEP 723).
  const [inline] =
    /^# \/\/\/ script$[^]*?^# \/\/\/$/m.exec(textOf(path.resolve(cwd, target))) ?? [];
  const installation = placeOf([project, options, files, inline]);
  const { folder, marker, env } = installation;
  // The installer works on copies, which it must not find replaced by links from an earlier attempt.
  const copy = (name: string, text: string): void => {
    if (statOf(marker) ?? !text) return;
    fs.rmSync(path.join(folder, name), { force: true });
    fs.writeFileSync(path.join(folder, name), text, { flag: 'wx' });
  };
  const extras = ['run', '--no-sync', ...options, 'python', '-c', ''];

  if (inline) {
    copy('script.py', `${inline}\n`);
    return { ...installation, steps: [['run', ...options, 'script.py']] };
  }
  if (!project) return { ...installation, steps: [extras] };
  const serverEnv = { UV_NO_SYNC: '1' };
  if (statOf(path.join(project, '.venv'))) {
    const needsExtras = options.some((option) => /^(-w|--with)/.test(option));
    copy(
      '.python-version',
      /^version_info *= *(\d+\.\d+)/m.exec(textOf(path.join(project, '.venv/pyvenv.cfg')))?.[1] ??
        '',
    );
    return { ...installation, serverEnv, steps: needsExtras ? [extras] : [] };
  }
  const own = {
    ...installation,
    serverEnv,
    env: { ...env, UV_PROJECT_ENVIRONMENT: path.join(folder, 'venv') },
  };
  if (!inWorkspace && files[1])
    return {
      ...own,
      read: [project],
      steps: [['run', '--frozen', '--project', project, ...options, 'python', '-c', '']],
    };
  PROJECT_FILES.forEach((name, at) => copy(name, files[at] ?? ''));
  return { ...own, steps: [['sync', '--no-install-project'], extras] };
}

export function installerVariables({ env }: Command): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => FOR_INSTALLER.test(name)));
}

export function whyNotInstalled(errors: string): Words {
  const [, npm, uv] = PACKAGE_NOT_FOUND.exec(errors) ?? [];
  const name = npm ?? uv;
  return name
    ? phrase(
        'its registry has no package {name}. Check the name. For a private package, set {variable} and its token in the entry\'s "env".',
        { name, variable: npm ? 'npm_config_registry' : 'UV_DEFAULT_INDEX' },
      )
    : phrase('it could not be installed:\n{output}', { output: errorExcerpt(errors) });
}
