// A Windows of the tests' own under Wine, with Node, PowerShell 7 and the command line installed.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { quote } from 'shell-quote';
import { buildCli } from '../../../scripts/build-cli.ts';
import { windowsPrograms } from '../../../scripts/programs.ts';
import { textOf, type ChatEvent, type EventOf } from '../../../src/core/chat/events.ts';
import { KEY } from '../../support/models/anthropic.ts';
import { SCRIPTED } from '../../support/models/providers.ts';
import { scripted, type ScriptedCall } from '../../support/models/script.ts';
import { filesystem } from '../../support/servers/entries.ts';
import { defer, scratch, writeFiles, type Files } from '../../support/scratch.ts';

const { raw } = String;
const NODE = raw`C:\Program Files\nodejs`;
const PWSH = raw`C:\Program Files\PowerShell\7`;
const CODE_PAGES = raw`HKLM\SYSTEM\CurrentControlSet\Control\Nls\CodePage`;

export const QUIET_POWERSHELL = { POWERSHELL_TELEMETRY_OPTOUT: '1', POWERSHELL_UPDATECHECK: 'Off' };

export type Windows = Awaited<ReturnType<typeof startWindows>>;

export async function startWindows() {
  const programs = await windowsPrograms();
  const home = scratch({ 'd/.keep': '' });
  const prefix = path.join(home, 'prefix');
  const env = {
    ...QUIET_POWERSHELL,
    PATH: process.env.PATH,
    HOME: home,
    LC_ALL: 'C.UTF-8',
    WINEPREFIX: prefix,
    WINEPATH: `${NODE};${PWSH}`,
    WINEDEBUG: '-all',
    // Wine would otherwise offer to download Mono and Gecko, and add entries to the desktop's menu.
    WINEDLLOVERRIDES: 'mscoree,mshtml=;winemenubuilder.exe=d',
  };
  const host = (program: string, ...args: string[]) =>
    execFileSync(program, args, { env, cwd: home, stdio: 'ignore' });
  fs.mkdirSync(prefix);
  // One server for all the tests spares each a start of Windows. It serves this prefix alone.
  host('wineserver', '--persistent');
  defer(() => (host('wineserver', '--kill'), host('wineserver', '--wait')));
  host('wine', 'winecfg', '-v', 'win10');
  host('wine', 'reg', 'add', CODE_PAGES, '/v', 'ACP', '/d', '932', '/f');
  // PowerShell's own runtime needs the library that was switched off for the set-up.
  env.WINEDLLOVERRIDES = 'winemenubuilder.exe=d';
  fs.symlinkSync(path.join(home, 'd'), path.join(prefix, 'dosdevices/d:'));

  /** Returns where a path of Windows' lies on this machine. */
  const onDisk = (file: string) =>
    path.join(prefix, 'dosdevices', file[0]!.toLowerCase() + file.slice(1).replaceAll('\\', '/'));
  fs.cpSync(programs.node, onDisk(NODE), { recursive: true });
  fs.cpSync(programs.pwsh, onDisk(PWSH), { recursive: true });
  await buildCli(onDisk(raw`C:\rootbound`));

  let count = 0;
  /**
   * Runs Node to its end. Under Wine it cannot use this machine's pipes, so its output goes to files.
   * With `answer`, it has a terminal, in which each question gets that answer.
   */
  async function node(args: string[], options: { env?: object; answer?: string } = {}) {
    const [stdout, stderr] = ['out', 'err'].map((name) => path.join(home, `${count++}.${name}`));
    const command = `${quote(['wine', `${NODE}\\node.exe`, ...args])} >${stdout}`;
    const setting = { env: { ...env, ...options.env }, cwd: onDisk('C:\\') };
    const child = options.answer
      ? spawn('script', ['-qefc', `stty cols 200 rows 500; ${command}`, stderr!], setting)
      : spawn('sh', ['-c', `exec ${command} 2>${stderr} </dev/null`], setting);
    defer(() => child.kill());
    let screen = '';
    child.stdout.on('data', (chunk: Buffer) => {
      screen += chunk.toString();
      if (!/\[n\][^]*>/.test(screen)) return;
      screen = '';
      child.stdin.write(`${options.answer}\r`);
    });
    const [code] = (await once(child, 'exit')) as [number];
    return {
      code,
      stdout: fs.readFileSync(stdout!, 'utf8'),
      stderr: fs.readFileSync(stderr!, 'utf8'),
    };
  }

  /** Makes a workspace with these files, and a user who has these settings. */
  async function open(files: Files, settings: object = {}, given?: string) {
    const folder = given ?? raw`C:\Work\花子\My Project ${count++}`;
    const storage = raw`C:\storage\user${count++}`;
    fs.mkdirSync(onDisk(folder), { recursive: true });
    writeFiles(onDisk(folder), files);
    writeFiles(onDisk(storage), { 'settings.json': JSON.stringify(settings) });
    const model = await scripted(SCRIPTED.anthropic.dialect);

    const rootbound = (args: string[], { cwd = folder, answer = '' } = {}) =>
      node(
        [
          ...[
            '--import',
            `data:text/javascript,process.chdir(${encodeURIComponent(JSON.stringify(cwd))})`,
          ],
          ...[raw`C:\rootbound\rootbound.js`, ...args],
        ],
        {
          answer,
          env: { ROOTBOUND_HOME: storage, ROOTBOUND_API_KEY: KEY, JAVA_HOME: raw`C:\jdk` },
        },
      );

    /** Has the model make these calls, each in a step of its own. */
    async function play(
      calls: ScriptedCall[],
      { flags = [] as string[], answer = '', exits = 0 } = {},
    ) {
      model.play(...calls.map((call) => ({ calls: [call] })), { text: 'Done.' });
      const endpoint = ['--model', SCRIPTED.anthropic.model, '--base-url', model.url];
      const { code, stdout, stderr } = await rootbound(
        ['run', '--json', ...endpoint, ...flags, 'Go.'],
        { answer },
      );
      assert.equal(code, exits, stderr);
      const all = stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line) as ChatEvent);
      const events = <Type extends ChatEvent['type']>(type: Type) =>
        all.filter((event): event is EventOf<Type> => event.type === type);
      return {
        events,
        results: events('result').map(({ outcome, parts }) => `${outcome}: ${textOf(parts)}`),
        outcomes: events('result').map(({ outcome }) => outcome),
        rows: events('receipt').flatMap((each) =>
          each.files.map((row) => `${row.kind} ${row.path}`),
        ),
      };
    }
    const at = (name = '') => path.join(fs.realpathSync(onDisk(folder)), name);
    return {
      folder,
      model,
      rootbound,
      play,
      at,
      read: (name: string) => fs.readFileSync(at(name), 'utf8'),
    };
  }

  return { node, open, onDisk };
}

/** Packs the reference filesystem server with all that it needs, so that npx needs no registry. */
export async function packFilesystemServer(tarball: string) {
  // The launcher that npm writes for a script needs a trick of cmd.exe's that Wine lacks.
  const manifest = { name: 'files-server', version: '1.0.0', type: 'module', bin: 'serve.cmd' };
  const folder = scratch({
    'package/package.json': JSON.stringify(manifest),
    'package/serve.cmd': '@node "%~dp0index.js" %*\r\n',
  });
  await build({
    entryPoints: filesystem.args,
    outfile: path.join(folder, 'package/index.js'),
    bundle: true,
    platform: 'node',
    format: 'esm',
  });
  execFileSync('tar', ['-czf', tarball, '-C', folder, 'package']);
}
