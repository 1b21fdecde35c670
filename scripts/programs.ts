// Finds the programs that `npm start` and `npm test` need, and installs those that are missing.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { downloadAndUnzipVSCode } from '@vscode/test-electron';
import { ROOT, run, say, which, type Command } from './processes.ts';

export const TOOLS = path.join(ROOT, '.tools');

export type Editor =
  { type: 'desktop'; executable: string } | { type: 'code-server'; command: Command };

export function hasDisplay(): boolean {
  return (
    process.platform !== 'linux' || Boolean(process.env.DISPLAY ?? process.env.WAYLAND_DISPLAY)
  );
}

/** Desktop VS Code where it can be downloaded and shown, and otherwise code-server. */
export async function findEditor(): Promise<Editor> {
  const version = process.env.CODE_SERVER_VERSION;
  if (hasDisplay() && !version) {
    try {
      const given = await downloadAndUnzipVSCode({ cachePath: path.join(TOOLS, 'vscode') });
      // On macOS the program has been renamed since the last downloader that runs on Node 20.
      return {
        type: 'desktop',
        executable: existsSync(given) ? given : path.join(path.dirname(given), 'Code'),
      };
    } catch (error) {
      say(`Cannot download VS Code (${String(error)}). Using code-server instead`);
    }
  }
  const prefix = await condaPackage('code-server', version ?? '4.114.0');
  // The `code-server` wrapper splits arguments at spaces, and leaves the server running when killed.
  const command: Command = [
    path.join(prefix, 'bin/node'),
    path.join(prefix, 'share/code-server/out/node/entry.js'),
  ];
  return { type: 'code-server', command };
}

/** Installs a conda-forge package into a folder of its own, once. */
export async function condaPackage(
  name: string,
  version: string,
  build = '',
  platform = '',
): Promise<string> {
  const prefix = path.join(TOOLS, [name, version, platform].filter(Boolean).join('-'));
  const stamp = path.join(prefix, '.installed');
  if (existsSync(stamp)) return prefix;

  const conda = which('micromamba', 'mamba', 'conda');
  if (!conda) {
    throw new Error(
      `${name} is needed, and it is installed with micromamba, which is not on PATH.\n` +
        'Install micromamba (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and run this again.',
    );
  }
  say(`Installing ${name} ${version} from conda-forge into ${path.relative(ROOT, prefix)}`);
  rmSync(prefix, { recursive: true, force: true });
  const spec = [name, version, build].filter(Boolean).join('=');
  await run([
    conda,
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    // Another system's package is only unpacked, since its dependencies' set-up could not run here.
    ...(platform ? ['--platform', platform, '--no-deps'] : []),
    spec,
  ]);
  writeFileSync(stamp, '');
  return prefix;
}

export function programIn(prefix: string, name: string): string {
  const places = [`bin/${name}`, `Library/bin/${name}.exe`, `${name}.exe`].map((place) =>
    path.join(prefix, place),
  );
  const found = places.find((file) => existsSync(file));
  if (!found) throw new Error(`${prefix} has no ${name}. Delete that folder and run this again.`);
  return found;
}

/** The conformance suite's runner needs it. */
export async function node22(): Promise<string> {
  if (parseInt(process.versions.node) >= 22) return process.execPath;
  return programIn(await condaPackage('nodejs', '22'), 'node');
}

/** PowerShell 7 for this system, in which the tests run the scripts that are made for Windows. */
export async function powerShell7(): Promise<string> {
  return path.join(await condaPackage('powershell', '7'), 'powershell/pwsh');
}

/** Wine, with the builds of Node and PowerShell for Windows. */
export async function windowsPrograms(): Promise<Record<'node' | 'pwsh', string>> {
  if (!which('wine')) await aptInstall('wine', 'wine64');
  if (!which('wine'))
    throw new Error('Install Wine (on Debian: apt-get install wine wine64) and run this again.');
  return {
    node: await condaPackage('nodejs', '22', '', 'win-64'),
    pwsh: path.join(await condaPackage('powershell', '7.5', '', 'win-64'), 'powershell'),
  };
}

/** Where there is apt. A failure is left to whatever then misses the program. */
async function aptInstall(...packages: string[]): Promise<void> {
  if (!which('apt-get')) return;
  say(`Installing ${packages.join(' and ')} with apt-get`);
  const apt: Command = process.getuid?.() === 0 ? ['apt-get'] : ['sudo', 'apt-get'];
  await run([...apt, 'update', '-qq'])
    .then(() => run([...apt, 'install', '-qq', '--yes', '--no-install-recommends', ...packages]))
    .catch((error: unknown) => say(String(error)));
}

/** Confines servers on Linux. The tests of the network filter also need `ip`, `curl` and `openssl`. */
export async function ensureBubblewrap(): Promise<void> {
  if (process.platform !== 'linux') return;
  const packages = { bwrap: 'bubblewrap', ip: 'iproute2', curl: 'curl', openssl: 'openssl' };
  const missing = Object.entries(packages).filter(
    ([name]) => !which(name) && !existsSync(`/sbin/${name}`),
  );
  if (missing.length > 0) await aptInstall(...missing.map(([, name]) => name));
}

/** Chromium without its windows draws the editor's pages at a lower cost. Any Chromium will do instead. */
export async function findHeadlessChromium(): Promise<string> {
  const name = 'chromium-headless-shell';
  if (!which(name)) await aptInstall(name, 'fonts-noto-cjk');
  return which(name) ?? findChromium();
}

/** The browser that shows code-server in tests. */
export async function findChromium(): Promise<string> {
  const find = (): string | undefined => {
    const mac = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
    return (
      which('chromium', 'chromium-browser', 'google-chrome') ?? (existsSync(mac) ? mac : undefined)
    );
  };
  if (!find()) await aptInstall('chromium', 'fonts-noto-cjk');
  const found = find();
  if (!found)
    throw new Error(
      'Install Chromium or Google Chrome (on Debian: apt-get install chromium) and run this again.',
    );
  return found;
}

export function packageFile(): string {
  const { version } = JSON.parse(readFileSync(path.join(ROOT, 'package.json'), 'utf8')) as {
    version: string;
  };
  return path.join(ROOT, `rootbound-${version}.vsix`);
}

export async function buildPackage(): Promise<void> {
  say(`Building ${path.basename(packageFile())}`);
  await run(['npm', 'run', '--silent', 'package'], { stdio: ['ignore', 'ignore', 'inherit'] });
}
