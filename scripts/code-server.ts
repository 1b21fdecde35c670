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

function commandFor(command: Command, profile: string): Command {
  return [...command, ...profileFlags(profile), '--config', path.join(profile, 'config.yaml')];
}

function withoutGallery(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...env, EXTENSIONS_GALLERY: '{}', PORT: undefined };
}

export function installPackage(
  command: Command,
  vsix: string,
  { profile, env }: Pick<CodeServerOptions, 'profile' | 'env'>,
): Promise<void> {
  return run([...commandFor(command, profile), '--install-extension', vsix, '--force'], {
    env: withoutGallery(env),
    stdio: ['ignore', 'ignore', 'inherit'],
  });
}

/** Starts code-server on loopback, with the package installed and no extension gallery. */
export async function startCodeServer(
  command: Command,
  options: CodeServerOptions,
): Promise<Daemon> {
  const { profile, vsix, port = 0, flags, env } = options;
  if (vsix) await installPackage(command, vsix, options);
  return startDaemon(
    [
      ...commandFor(command, profile),
      '--bind-addr',
      `127.0.0.1:${port}`,
      '--disable-telemetry',
      '--disable-update-check',
      ...flags,
    ],
    /HTTP server listening on (http:\/\/[\d.:]+)\//,
    { env: withoutGallery(env) },
  );
}
