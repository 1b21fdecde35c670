import path from 'node:path';
import { run, startDaemon, type Command, type Daemon } from './processes.ts';

export interface CodeServerOptions {
  /** Holds the editor's settings, extensions and storage. */
  profile: string;
  vsix?: string;
  port?: number;
  flags: string[];
  env: NodeJS.ProcessEnv;
}

export function profileFlags(profile: string): string[] {
  return [
    '--user-data-dir',
    path.join(profile, 'data'),
    '--extensions-dir',
    path.join(profile, 'extensions'),
  ];
}

/** Starts code-server on loopback, with the package installed and no extension gallery. */
export async function startCodeServer(
  command: Command,
  options: CodeServerOptions,
): Promise<Daemon> {
  const { profile, vsix, port = 0, flags } = options;
  const base: Command = [
    ...command,
    ...profileFlags(profile),
    '--config',
    path.join(profile, 'config.yaml'),
  ];
  const env = { ...options.env, EXTENSIONS_GALLERY: '{}', PORT: undefined };
  if (vsix)
    await run([...base, '--install-extension', vsix, '--force'], {
      env,
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  return startDaemon(
    [
      ...base,
      '--bind-addr',
      `127.0.0.1:${port}`,
      '--disable-telemetry',
      '--disable-update-check',
      ...flags,
    ],
    /HTTP server listening on (http:\/\/[\d.:]+)\//,
    { env },
  );
}
