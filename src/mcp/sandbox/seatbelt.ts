// Confinement on macOS. The sandbox runtime's manager holds one policy per process and runs proxies,
// and neither is wanted here, so only its profile generator is used.
import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import type { StdioLaunch } from '../launch.ts';
import type { Policy } from './policy.ts';
import { SECRET_FOLDERS } from './secret-files.ts';

/** Reads are open until denied, so these are all the places where users' files can be. */
const PRIVATE = [
  '/Users',
  '/Volumes',
  '/System/Volumes/Data',
  '/private/tmp',
  '/private/var/folders',
  '/private/var/root',
];
const DEVICES = ['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/tty', '/dev/dtracehelper'];

export function underSeatbelt(home: string, policy: Policy, launch: StdioLaunch): StdioLaunch {
  const { read, write, readOnly, reserved, hidden, links, roots, git, network } = policy;
  // Unlike a mount, a pattern also holds for a file that comes later.
  const below = (names: string[]): string[] =>
    roots.flatMap((root) => names.map((name) => `${root}/**/${name}`));
  const secrets = below(['.env', '.env.local', ...SECRET_FOLDERS]);
  const runnable = below([
    '.vscode',
    '.mcp.json',
    ...(git ? ['.git/hooks', '.git/config'] : ['.git']),
  ]);

  // The runtime takes a shell command. Its words travel in variables, so no shell ever parses them.
  const words = [
    ...Object.entries(launch.env).map(([name, value]) => `${name}=${value}`),
    launch.command,
    ...launch.args,
  ];
  const command = wrapCommandWithSandboxMacOS({
    command: `exec /usr/bin/env -i ${words.map((_, index) => `"$WORD_${index}"`).join(' ')}`,
    binShell: '/bin/sh',
    needsNetworkRestriction: !network,
    // Lets Go's TLS reach the system's trust service.
    enableWeakerNetworkIsolation: network,
    readConfig: {
      denyOnly: secrets,
      literalDenyOnly: [...PRIVATE, home, ...hidden],
      literalAllowWithinDeny: [...read, ...write, ...links.keys()],
    },
    writeConfig: {
      allowOnly: DEVICES,
      literalAllowOnly: write,
      denyWithinAllow: [...secrets, ...runnable],
      literalDenyWithinAllow: [...readOnly, ...reserved, ...hidden],
    },
  });
  const env = Object.fromEntries(words.map((word, index) => [`WORD_${index}`, word]));
  return {
    type: 'stdio',
    command: '/bin/sh',
    args: ['-c', `exec ${command}`],
    env: { ...env, PATH: '/usr/bin:/bin' },
    cwd: launch.cwd,
  };
}
