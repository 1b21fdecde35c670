// Suggests a name for a server that was pasted without one.
import { isSocketAddress, type Launch } from './launch.ts';
import { programOf } from './program.ts';

/** These words say how a server is built or run, and not which server it is. */
const GENERIC =
  /^(mcp|servers?|modelcontextprotocol|main|index|app|cli|bin|cmd|run|start|stdio|sse|src|lib|dist|build|out|target|release|debug|venv|scripts|home|usr|local|opt|www|api|v\d+|\.+|\$\{.*|[a-z]:)?$/i;
const SECOND_LEVEL = /^(co|com|ne|or|org|ac|go|gov|net)$/;

export function guessName(launch: Launch): string {
  const words = programOf(launch);
  if (launch.type !== 'stdio' && isSocketAddress(launch.url))
    return nameOfProgram(launch.url.replace(/^\w+:|(\.sock(et)?)?(#.*)?$/g, '')) ?? 'server';
  const address = words.findLast((word) => /^https?:\/\//.test(word));
  // A bridge such as mcp-remote is named after the address that it leads to.
  const isRemote =
    launch.type !== 'stdio' ||
    words.some((word) => /\b(mcp-(remote|proxy)|supergateway)$/.test(word));
  if (isRemote && address) return nameOfHost(URL.parse(address)?.hostname ?? '') ?? 'server';
  const [first = '', ...rest] = words.filter((word) => !/^https?:\/\//.test(word));
  const candidates = rest.length > 0 ? rest.reverse() : [first];
  return candidates.flatMap((word) => nameOfProgram(word) ?? [])[0] ?? 'server';
}

function nameOfHost(host: string): string | undefined {
  if (/^[\d.]+$|^\[|^localhost$/.test(host)) return 'local';
  return host
    .split('.')
    .slice(0, -1)
    .findLast((label) => !SECOND_LEVEL.test(label) && !GENERIC.test(label));
}

/** Of a path, a package, an image or a module, the last part that says anything is used. */
function nameOfProgram(word: string): string | undefined {
  const isModule = /^[a-z_][\w.]*$/i.test(word);
  return word
    .replace(/\.([cm]?[jt]s|py|rb|php|sh|jar|dll|exe|cmd|git)$/i, '')
    .split(isModule ? '.' : /[\\/]/)
    .map((part) =>
      part
        .replace(/^[@.]|\[.*|(?<=.)[@:].*|-\d+\.\d.*/g, '')
        .replace(/^((mcp|server)[-_])+|([-_](mcp|server))+$/gi, ''),
    )
    .findLast((part) => !GENERIC.test(part));
}
