// Distinguishes an edit of a server's options from a change of the program that the server runs.
import path from 'node:path';
import { isSocketAddress, type Launch } from './launch.ts';

/** Commands that run whatever their arguments name. */
const LAUNCHER =
  /^(npx|npm|pnpm|pnpx|yarn|bunx?|deno|node|tsx|ts-node|uvx?|pipx|poetry|pdm|conda|py(thon[\d.]*)?|ruby|bundle|php|perl|java|jbang|dotnet|dnx|go|cargo|docker|podman|nerdctl|(ba|z|da)?sh|cmd|powershell|pwsh|wsl|ssh|env|mise|op|dotenv)$/i;
const SUBCOMMAND = /^(run|tool|exec|dlx|x|\/c|\w+=.*)$/;
/** The options of those commands that are known to take no value. */
const SWITCH = /^(-[yqimu]|-it|-jar|--(yes|quiet|rm|init|interactive)?)$/;
const PRELOAD = /^(-r|--require|--import|--(experimental-)?loader|-cp|-classpath)$/;
const SCRIPT = /\.([cm]?[jt]s|py|rb|php|sh|jar|dll)$/;

/**
 * Returns the words of a launch that say which program it runs and where that program connects,
 * without versions.
 */
export function programOf(launch: Launch): string[] {
  // After the `#` of a socket's address comes the request's path.
  if (launch.type !== 'stdio')
    return [launch.url.replace(isSocketAddress(launch.url) ? /\?.*/s : /[?#].*/s, '')];
  const addresses = launch.args.flatMap((arg) => /^https?:\/\/[^?#]+/.exec(arg)?.[0] ?? []);
  return [...wordsOf(launch.command, launch.args), ...addresses];
}

function wordsOf(command: string, args: readonly string[]): string[] {
  const name = path.win32.basename(command).replace(/\.(exe|cmd|bat)$/i, '');
  if (!LAUNCHER.test(name)) {
    const wrapped = args.indexOf('--') + 1;
    const [inner, ...rest] = wrapped > 0 ? args.slice(wrapped) : [];
    const runs = inner ? wordsOf(inner, rest) : args.filter((arg) => SCRIPT.test(arg)).slice(0, 1);
    return [withoutVersion(command), ...runs];
  }
  const words = [name];
  for (const [at, arg] of args.entries()) {
    const before = args[at - 1] ?? '';
    const mayBeValue = before.startsWith('-') && !before.includes('=') && !SWITCH.test(before);
    if (/^(-e|--env)$/.test(before) && /^(docker|podman|nerdctl)$/.test(name)) continue;
    // An option's value can load code too, as that of --require or --from does.
    if (arg.startsWith('-')) words.push(...(/=(.+)/s.exec(arg)?.slice(1) ?? []));
    else if ((mayBeValue && (PRELOAD.test(before) || !SCRIPT.test(arg))) || SUBCOMMAND.test(arg))
      words.push(withoutVersion(arg));
    else return [...words, ...wordsOf(arg, args.slice(at + 1))];
  }
  return words;
}

export function withoutVersion(word: string): string {
  return word.replace(/(?<=.)(@|==|:)(latest|next|[~^v]?\d[\w.+-]*)$/, '');
}
