// `npm start`: opens examples/ in an editor that has the extension.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { applyEdits, modify, parse } from 'jsonc-parser';
import { messageOf } from '../src/base/errors/errors.ts';
import { profileFlags, startCodeServer } from './code-server.ts';
import { ensureModel } from './local-model.ts';
import { fail, ROOT, run, say, startDaemon, which } from './processes.ts';
import {
  buildPackage,
  ensureBubblewrap,
  findEditor,
  hasDisplay,
  packageFile,
  TOOLS,
} from './programs.ts';

const examples = path.join(ROOT, 'examples');
const profile = path.join(TOOLS, 'profile');

/** The window opens on the questions to try, and with no other chat to mistake for ours. */
const FIRST_SETTINGS = {
  'workbench.startupEditor': 'readme',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'git.openRepositoryInParentFolders': 'never',
  'telemetry.telemetryLevel': 'off',
};

async function start(): Promise<void> {
  await buildPackage();
  await ensureBubblewrap();

  say('Starting the weather server');
  await startDaemon(
    [process.execPath, '--import', 'tsx', 'examples/servers/weather.ts'],
    /listening on (\S+)/,
    {
      env: { ...process.env, PORT: undefined },
    },
  ).catch((error: unknown) => {
    const cause = String(error).includes('EADDRINUSE')
      ? 'its port, 3921, is in use'
      : String(error);
    say(`Going on without it: ${cause}`);
  });

  const model = await ensureModel(profile).catch((error: unknown) => {
    say(`Going on without a model. ${messageOf(error)}`);
  });
  const installed = hasDisplay() ? which('code', 'code-insiders') : undefined;
  const editor = installed
    ? ({ type: 'desktop', executable: installed } as const)
    : await findEditor();

  seedSettings('User', FIRST_SETTINGS);
  // code-server reads a machine's settings from a file of their own.
  seedSettings(editor.type === 'desktop' ? 'User' : 'Machine', { 'rootbound.model': model });

  if (editor.type === 'desktop') {
    say('Opening VS Code. Press Ctrl+C here to stop what was started for it');
    // A profile of its own makes this a new process, which sees this shell's environment.
    await run([
      editor.executable,
      ...profileFlags(profile),
      // Chromium's sandbox needs a setuid helper, which an unpacked download lacks.
      ...(!installed && process.platform === 'linux' ? ['--no-sandbox'] : []),
      `--extensionDevelopmentPath=${ROOT}`,
      examples,
    ]);
    return;
  }

  say('Starting code-server');
  const password = randomBytes(9).toString('base64url');
  const { address } = await startCodeServer(editor.command, {
    profile,
    vsix: packageFile(),
    // The browser keeps keys and consents per origin, so the port should stay the same.
    port: Number(process.env.PORT ?? 3920),
    flags: ['--auth', 'password'],
    env: { ...process.env, PASSWORD: password },
  });
  console.log(
    `\n  Open      ${address}/?folder=${encodeURIComponent(examples)}\n  Password  ${password}\n`,
  );
  say('Choose Rootbound in the activity bar. Press Ctrl+C here to stop');
}

/** A value that is there already is the user's. */
function seedSettings(scope: string, values: object): void {
  const file = path.join(profile, 'data', scope, 'settings.json');
  let text = existsSync(file) ? readFileSync(file, 'utf8') : '{}';
  const own = (parse(text) ?? {}) as object;
  for (const [key, value] of Object.entries(values))
    if (!(key in own))
      text = applyEdits(
        text,
        modify(text, [key], value, { formattingOptions: { tabSize: 2, insertSpaces: true } }),
      );
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text);
}

start().catch(fail);
