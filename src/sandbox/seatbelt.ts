// Confinement on macOS. The sandbox runtime's manager holds one policy per process and runs
// proxies, and neither is wanted here, so only its profile generator is used.
import { wrapCommandWithSandboxMacOS } from '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js';
import { parse as splitWords } from 'shell-quote';
import type { Command } from './process/command.ts';
import { isInside } from '../base/folders.ts';
import { realPath } from '../base/real-paths.ts';
import type { SandboxPlan } from './plan.ts';
import { withMacVariables } from './programs/macos-variables.ts';
import { rulesByName, subpath } from './seatbelt-names.ts';
import { phrase } from '../base/l10n/phrase.ts';
import { WordedError } from '../base/errors/errors.ts';

/**
 * All the places where users' files can be. The profile allows every read that it does not deny, so
 * these have to be denied.
 */
const PRIVATE = [
  '/Users',
  '/Volumes',
  '/System/Volumes/Data',
  '/private/tmp',
  '/private/var/tmp',
  '/private/var/folders',
  '/private/var/root',
];
const DEVICES = ['/dev/null', '/dev/stdout', '/dev/stderr', '/dev/tty', '/dev/dtracehelper'];

const RESOLVER = '/private/var/run/mDNSResponder';

/**
 * Chromium's processes find each other through a Mach service that the first one registers
 * (anthropic-experimental/sandbox-runtime#210). uv and other programs written in Rust stop at once
 * if they cannot ask configd for the proxy settings (astral-sh/uv#16664).
 */
const MACH_SERVICES = [
  '(allow mach-register mach-lookup (global-name-regex #"[.]MachPortRendezvousServer[.][0-9]+$") (global-name-prefix "org.chromium.crashpad."))',
  '(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd"))',
];

/**
 * Seatbelt's localhost is every address of the machine, and it ignores a filter on who connects
 * (bazelbuild/bazel#30865, NixOS/nix#11270). So other machines can reach such a port: `commandPolicy` says
 * so, and a command whose network is off does not get these. A command reaches its own port through the
 * filter, because a rule that let it connect by itself would open all of the user's ports too.
 */
const LISTENING = ['network-bind', 'network-inbound'].map(
  (operation) => `(allow ${operation} (local ip "localhost:*"))`,
);

/** `shims` is the folder that `writeShims` has filled. */
export function underSeatbelt(plan: SandboxPlan, launch: Command, shims: string): Command {
  const { read, write, own, network, filter, home } = plan;
  const cwd = realPath(launch.cwd) ?? launch.cwd;
  // A process cannot even get the path of a working directory that it may not list.
  const usable = [...read, ...write].some(
    (place) => isInside(place, cwd) || (isInside(cwd, place) && !isInside(cwd, home)),
  );

  // The last rule that matches decides.
  const profile = [
    profileOf({ ...plan, read: [...read, shims] }),
    ...MACH_SERVICES,
    // The runtime's option for this would also let a server listen on that port of another address.
    ...(filter ? [`(allow network-outbound (remote ip "localhost:${filter.proxyPort}"))`] : []),
    ...(plan.isCommand && filter ? LISTENING : []),
    // A listing or a dotenv loader fails if it cannot even stat a hidden file. Linux allows that too.
    ...plan.hidden.map((file) => `(allow file-read-metadata (literal ${JSON.stringify(file)}))`),
    ...(usable ? [`(allow file-read* (literal ${JSON.stringify(cwd)}))`] : []),
    // The runtime denies writes to every .git/config below the extension's working directory, but
    // `git clone` has to write one, so the command's own folders are allowed again.
    ...own.map(
      (folder) => `(allow file-write* file-write-create file-write-unlink ${subpath(folder)})`,
    ),
    ...rulesByName(plan),
    // Seatbelt counts a Unix socket as network access, so allowing the network would also expose
    // sockets such as Docker's.
    '(allow system-socket (socket-domain AF_UNIX))',
    '(deny network-outbound (remote unix-socket (path-regex #"^/")))',
    ...own.map((folder) => `(allow network-bind (local unix-socket ${subpath(folder)}))`),
    ...[...own, ...(network ? [RESOLVER] : [])].map(
      (place) => `(allow network-outbound (remote unix-socket ${subpath(place)}))`,
    ),
  ];
  return {
    ...launch,
    command: '/usr/bin/sandbox-exec',
    args: ['-p', profile.join('\n'), launch.command, ...launch.args],
    env: withMacVariables(launch.env, shims, filter?.proxyPort),
    cwd: usable ? cwd : (own[0] ?? '/'),
  };
}

function profileOf(plan: SandboxPlan): string {
  const { read, write, readOnly, hidden, links, home, folders, network } = plan;
  const line = wrapCommandWithSandboxMacOS({
    command: 'true',
    binShell: '/bin/sh',
    needsNetworkRestriction: !network,
    // This option lets Go programs reach the system's trust service, which their TLS needs.
    enableWeakerNetworkIsolation: network || plan.filter !== undefined,
    readConfig: {
      denyOnly: [],
      literalDenyOnly: [
        ...PRIVATE,
        home,
        ...folders.filter((place) => ![...read, ...write].includes(place)),
        ...hidden,
      ],
      literalAllowWithinDeny: [...read, ...write, ...links.keys()],
    },
    writeConfig: {
      allowOnly: DEVICES,
      literalAllowOnly: write,
      denyWithinAllow: [],
      literalDenyWithinAllow: [...readOnly, ...hidden],
    },
  });
  // The runtime gives the profile only inside a shell command.
  const words = splitWords(line);
  const profile = words[words.indexOf('-p') + 1];
  if (typeof profile === 'string' && profile.startsWith('(version 1)')) return profile;
  throw new WordedError(phrase('the sandbox runtime wrote no profile.'));
}
