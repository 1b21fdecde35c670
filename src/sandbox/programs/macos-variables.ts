// On macOS many programs ask the system, and not TMPDIR, HOME or https_proxy, where their temporary
// folder, their home and their proxy are. The system names the user's own, which the sandbox closes.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Command } from '../process/command.ts';

/**
 * As its manual says, Apple's mktemp prefers _CS_DARWIN_USER_TEMP_DIR to TMPDIR unless it is given a
 * template. Opening that folder would show the user's own temporary files, so this supplies a template.
 */
const MKTEMP = `#!/bin/sh
for word; do
  shift
  case $word in --directory) word=-d ;; --quiet) word=-q ;; --dry-run) word=-u ;; esac
  set -- "$@" "$word"
done
flags= prefix= folder=\${TMPDIR:-/tmp}
while getopts :dqut: option; do
  case $option in
    [dqu]) flags="$flags -$option" ;;
    t) prefix=\${OPTARG:-tmp} ;;
    *) exec /usr/bin/mktemp "$@" ;;
  esac
done
shift $((OPTIND - 1))
if [ $# = 0 ] || [ -n "$prefix" ]; then set -- "\${folder%/}/\${prefix:-tmp}.XXXXXXXXXX" "$@"; fi
exec /usr/bin/mktemp $flags "$@"
`;

/** Returns the real path of a folder of programs that go before the system's. No sandbox may write to it. */
export function writeShims(storage: string): string {
  const folder = path.join(storage, 'shims.v1');
  const file = path.join(folder, 'mktemp');
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!fs.existsSync(file) || fs.readFileSync(file, 'utf8') !== MKTEMP) {
    // Another window may be writing it at the same moment, or running it.
    const fresh = `${file}.${randomUUID()}`;
    fs.writeFileSync(fresh, MKTEMP, { mode: 0o700 });
    fs.renameSync(fresh, file);
  }
  return fs.realpathSync(folder);
}

/** Adds the variables that such programs do read. One that is set already stays as it is. */
export function withMacVariables(
  env: Command['env'],
  shims: string,
  proxyPort: number | undefined,
): Command['env'] {
  const { TMPDIR: temporary, HOME: home, PATH = '/usr/bin:/bin' } = env;
  if (!temporary || !home) return env;
  const java = [
    `-Djava.io.tmpdir=${quoteForJava(temporary)}`,
    `-Duser.home=${quoteForJava(home)}`,
    // Seatbelt does not take the IPv6 form of 127.0.0.1, which Java prefers, for localhost.
    '-Djava.net.preferIPv4Stack=true',
    ...(proxyPort ? ['http', 'https'] : []).map(
      (scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${proxyPort ?? ''}`,
    ),
    // Java would connect to localhost by itself, which only the filter may do.
    ...(proxyPort ? ['-Dhttp.nonProxyHosts='] : []),
    env.JAVA_TOOL_OPTIONS ?? '',
  ];
  return {
    MAC_CHROMIUM_TMPDIR: temporary,
    CFFIXED_USER_HOME: home,
    // zsh keeps here-documents there.
    TMPPREFIX: path.join(temporary, 'zsh'),
    // Apple's git, python3 and compilers all start through xcrun, which has this cache.
    xcrun_db: path.join(temporary, 'xcrun_db'),
    CLANG_MODULE_CACHE_PATH: path.join(home, '.cache/clang'),
    ...(proxyPort && { PLAYWRIGHT_MCP_PROXY_SERVER: `http://127.0.0.1:${proxyPort}` }),
    ...env,
    PATH: `${shims}:${PATH}`,
    JAVA_TOOL_OPTIONS: java.join(' ').trim(),
  };
}

/** Java splits its options at spaces outside quotes, and knows no escapes. */
function quoteForJava(text: string): string {
  return `"${text.replaceAll('"', `"'"'"`)}"`;
}
