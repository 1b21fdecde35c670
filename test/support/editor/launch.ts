// Starts a real editor with a scratch profile and home, and gives Playwright its window.
import fs from 'node:fs';
import path from 'node:path';
import { resolveCliPathFromVSCodeExecutablePath } from '@vscode/test-electron';
import { build } from 'esbuild';
import { _electron, chromium } from 'playwright-core';
import { installPackage, profileFlags, startCodeServer } from '../../../scripts/code-server.ts';
import { run, type Command } from '../../../scripts/processes.ts';
import { findHeadlessChromium, findEditor, packageFile, TOOLS } from '../../../scripts/programs.ts';
import { ENDPOINTS } from '../../../src/core/models/providers.ts';
import { deadAddress, defer, scratch, writeFiles } from '../scratch.ts';
import { copyInstalled, withoutCostlyBuiltIns } from './extensions.ts';
import manifest from '../../../package.json' with { type: 'json' };

export interface Launch {
  /** A folder, or a .code-workspace file. */
  open: string;
  settings?: object;
  env?: Record<string, string>;
  askForTrust?: boolean;
  /** Another package than the one that was just built. */
  vsix?: string;
  /** Keeps the editor's own costly extensions, such as its language server for TypeScript. */
  allBuiltIns?: boolean;
}

const HOUR_MS = 3_600_000;

const QUIET = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  // Playwright cannot reach the system's own dialogs and menus.
  'window.dialogStyle': 'custom',
  'window.menuStyle': 'custom',
  'window.titleBarStyle': 'custom',
  'files.simpleDialog.enable': true,
  // A view that the editor restores just before a click on its tab would be closed by that click.
  'workbench.activityBar.iconClickBehavior': 'focus',
  // A tooltip under a resting pointer covers what is clicked next, and stays until the pointer moves.
  'workbench.hover.delay': HOUR_MS,
  'workbench.hover.reducedDelay': HOUR_MS,
  // The editor would keep scanning every process for ports, and announce those of other tests.
  'remote.autoForwardPorts': false,
  'chat.disableAIFeatures': true,
  'chat.mcp.access': 'none',
  'git.enabled': false,
  'typescript.tsserver.useSyntaxServer': 'never',
  'telemetry.telemetryLevel': 'off',
  'typescript.disableAutomaticTypeAcquisition': true,
  'update.mode': 'none',
  'extensions.autoCheckUpdates': false,
  'json.schemaDownload.enable': false,
  'security.workspace.trust.startupPrompt': 'never',
};

/** Settings of `machine` scope are read from a file of their own in code-server. */
export async function writeSettings(profile: string, settings: object = {}) {
  // No test may reach a provider's default address.
  const nowhere = await deadAddress();
  const addresses = Object.keys(ENDPOINTS).map(
    (name) => [`rootbound.${name}.baseUrl`, nowhere] as const,
  );
  const all = Object.entries({ ...QUIET, ...Object.fromEntries(addresses), ...settings });
  // The editor saves a setting in the file that has it, and reads one of this scope only from the user's.
  const scopes: Record<string, { scope?: string } | undefined> =
    manifest.contributes.configuration.properties;
  const ofMachine = all.filter(([name]) => scopes[name]?.scope !== 'application');
  const json = (pairs: typeof all) => JSON.stringify(Object.fromEntries(pairs), null, 2);
  writeFiles(profile, {
    'data/User/settings.json': json(all),
    'data/Machine/settings.json': json(ofMachine),
  });
}

/** Only what an editor needs: no key or address of this machine's gets in. */
export function environmentOf(profile: string, extra = {}): Record<string, string> {
  const names = [
    'PATH',
    'LANG',
    'DISPLAY',
    'WAYLAND_DISPLAY',
    'XAUTHORITY',
    'XDG_RUNTIME_DIR',
    'SystemRoot',
    'TEMP',
    'PATHEXT',
    'COMSPEC',
  ];
  const kept = names.flatMap((name): [string, string][] =>
    process.env[name] ? [[name, process.env[name]]] : [],
  );
  return {
    ...Object.fromEntries(kept),
    NODE_COMPILE_CACHE: path.join(TOOLS, 'compile-cache'),
    HOME: profile,
    USERPROFILE: profile,
    ...extra,
  };
}

export async function launchEditor({
  open,
  settings,
  env: extra,
  askForTrust,
  allBuiltIns,
  vsix = packageFile(),
}: Launch) {
  const editor = await findEditor();
  const profile = scratch();
  const env = environmentOf(profile, extra);
  const flags = askForTrust ? [] : ['--disable-workspace-trust'];
  await writeSettings(profile, settings);
  if (extra?.SCRIPT_URL) await installEditorModel(profile);

  if (editor.type === 'code-server') {
    // A copy would bring a list of extensions that lacks the editor's model.
    const install = extra?.SCRIPT_URL ? installPackage : copyInstalled;
    await install(editor.command, vsix, { profile, env });
    if (!allBuiltIns) flags.push(...withoutCostlyBuiltIns(editor.command));
    const { page, address } = await serveInBrowser(editor.command, { profile, env, flags });
    await page.goto(`${address}/?${queryFor(open)}`);
    return { page, profile };
  }
  const cli = resolveCliPathFromVSCodeExecutablePath(editor.executable);
  await run([cli, ...profileFlags(profile), '--install-extension', vsix], { env });
  const args = [
    ...profileFlags(profile),
    ...flags,
    '--no-sandbox',
    '--skip-release-notes',
    '--use-inmemory-secretstorage',
    open,
  ];
  const app = await _electron.launch({ executablePath: editor.executable, args, env });
  defer(() => app.close());
  return { page: await app.firstWindow(), profile };
}

/** Its model plays the script at `SCRIPT_URL`. An editor finds it only before its first start. */
export async function installEditorModel(profile: string) {
  const source = path.join(import.meta.dirname, 'model-extension');
  const target = path.join(profile, 'extensions/test.editor-model-1.0.0');
  await build({
    entryPoints: [path.join(source, 'extension.ts')],
    outfile: path.join(target, 'extension.cjs'),
    bundle: true,
    platform: 'node',
    external: ['vscode'],
  });
  fs.copyFileSync(path.join(source, 'package.json'), path.join(target, 'package.json'));
}

export function queryFor(open: string) {
  return `${path.extname(open) === '.code-workspace' ? 'workspace' : 'folder'}=${encodeURIComponent(open)}`;
}

export async function serveInBrowser(
  command: Command,
  options: Parameters<typeof startCodeServer>[1],
) {
  const server = await startCodeServer(command, {
    ...options,
    flags: ['--auth', 'none', ...options.flags],
  });
  defer(() => server.stop());
  return { page: await openBrowser(), address: server.address };
}

async function openBrowser() {
  const browser = await chromium.launch({
    executablePath: await findHeadlessChromium(),
    args: [
      '--disable-background-networking',
      '--disable-quic',
      '--disable-component-update',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
  defer(() => browser.close());
  // Without a graphics card, a spinner alone keeps a core busy.
  return browser.newPage({
    viewport: { width: 1200, height: 760 },
    colorScheme: null,
    reducedMotion: 'reduce',
    // Otherwise code-server compresses 18 MB for each load of the page.
    extraHTTPHeaders: { 'accept-encoding': 'identity' },
  });
}
