// What a shell command has to read in order to use the user's compilers, runtimes and test runners.
import path from 'node:path';
import { isInside, isInsideAny } from '../../base/folders.ts';
import { findProgram, realPath } from '../../base/real-paths.ts';
import {
  INSTALLATION_PARTS,
  installationOf,
  programPaths,
  type HostPaths,
} from './program-paths.ts';

/** A compiler's installation has more in it than that of a program which only runs. */
const PARTS = [...INSTALLATION_PARTS, 'include', 'src', 'pkg', 'go.env', 'VERSION'];

/** These programs are often links from a folder on PATH to an installation elsewhere. */
const COMMON = ['node', 'npm', 'npx', 'pnpm', 'yarn', 'python3', 'pytest', 'go', 'java', 'git'];

/**
 * The places in the home folder where toolchains keep programs and downloaded libraries. The private
 * home has none of them, so `variable` tells the tool where the real one is. Only `parts` of a place
 * are shown where it also holds credentials. The caches that a tool has to write to are in `caches.ts`.
 */
const IN_HOME: { place: string; variable?: string; parts?: string[] }[] = [
  { place: '.rustup', variable: 'RUSTUP_HOME' },
  { place: '.gradle/caches', variable: 'GRADLE_RO_DEP_CACHE', parts: ['modules-2'] },
  { place: '.yarn/berry/cache' },
  { place: '.local', variable: 'PYTHONUSERBASE', parts: ['lib'] },
  { place: '.local/share/uv/python', variable: 'UV_PYTHON_INSTALL_DIR' },
  { place: '.local/share/uv/tools' },
  { place: '.local/share/pipx/venvs' },
  { place: '.local/pipx/venvs' },
  { place: '.cache/pypoetry/virtualenvs', variable: 'POETRY_VIRTUALENVS_PATH' },
  { place: '.volta', variable: 'VOLTA_HOME' },
  { place: '.asdf', variable: 'ASDF_DATA_DIR' },
  { place: '.local/share/mise', variable: 'MISE_DATA_DIR' },
];

/** These variables name an installation or a version, and hold no secret. */
const INHERITED = /^(GOROOT|JAVA_HOME|VIRTUAL_ENV|CONDA_PREFIX|PYENV_VERSION|RUSTUP_TOOLCHAIN)$/;

export interface Toolchains {
  read: string[];
  env: Record<string, string>;
}

export function installationVariables(from: NodeJS.ProcessEnv): Toolchains['env'] {
  const env: Toolchains['env'] = {};
  for (const [name, value] of Object.entries(from))
    if (value && INHERITED.test(name)) env[name] = value;
  return env;
}

/** `script` is the command line, each word of which may name a program. */
export function toolchainsFor(
  script: string,
  from: NodeJS.ProcessEnv,
  host: HostPaths,
): Toolchains {
  const { home, folders, searchPath } = host;
  const env = installationVariables(from);

  const onPath = searchPath.split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const installed = [
    ...onPath,
    ...[env.GOROOT, env.JAVA_HOME].flatMap((top) => (top ? path.join(top, 'bin') : [])),
  ]
    // A folder in the workspace is readable anyway, and a link there could lead anywhere.
    .filter((folder) => !isInsideAny(folders, folder))
    .flatMap((folder) => [folder, ...installationOf(path.join(folder, 'any'), home, PARTS)]);

  const words = new Set([...COMMON, ...(script.match(/[\w.+-]+/g) ?? []).slice(0, 50)]);
  const programs = [...words].flatMap((word) => {
    const command = findProgram(word, onPath.join(path.delimiter), path.sep);
    if (!command || isInsideAny(folders, command)) return [];
    const own = programPaths({ command, args: [], env: {}, cwd: path.sep }, host);
    return [...own, ...installationOf(realPath(command) ?? command, home, PARTS)];
  });

  const downloaded = IN_HOME.flatMap(({ place, variable, parts = [''] }) => {
    const top = (variable && from[variable]) ?? path.join(home, place);
    if (!parts.some((part) => realPath(path.join(top, part)))) return [];
    if (variable) env[variable] = top;
    return parts.map((part) => path.join(top, part));
  });

  const isNarrow = (file: string): boolean => {
    const real = realPath(file);
    return real !== undefined && ![home, ...folders].some((wide) => isInside(real, wide));
  };
  return { read: [...new Set([...installed, ...programs, ...downloaded])].filter(isNarrow), env };
}
