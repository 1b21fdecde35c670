// Where other MCP hosts keep the user's own servers.
import path from 'node:path';
import { parse, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import type { JsonObject } from '../../base/json.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { mapEntries } from '../../base/redact.ts';
import { describeSyntaxError, lineFinder } from './config-file.ts';
import { inUsualSpelling } from './adding/foreign-entry.ts';
import { inputsUsedBy } from './parse-pasted.ts';
import { withTimeoutInSeconds } from './adding/foreign-timeout.ts';
import { WordedError } from '../../base/errors/errors.ts';

export interface OtherHost {
  title: string;
  file: string;
  /** Rewrites what this host reads in its own way. */
  convert?: (entry: JsonObject) => JsonObject;
}

interface System {
  platform: NodeJS.Platform;
  home: string;
  env: NodeJS.ProcessEnv;
  /** This editor's own `User` folder. */
  user: string;
}

const table = z.record(z.string(), z.unknown()).catch({});
const IMPORTED_KEYS =
  'type command args env envFile cwd url headers oauth auth disabled timeout sandboxEnabled sandbox dev tools';

/**
 * When Claude Desktop is installed as a packaged Windows app, it has a roaming folder of its own.
 */
const PACKAGED_CLAUDE =
  'Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json';

export function otherHosts({ platform, home, env, user }: System): OtherHost[] {
  const join = (...parts: string[]): string =>
    path[platform === 'win32' ? 'win32' : 'posix'].join(...parts);
  const settings =
    platform === 'win32'
      ? (env.APPDATA ?? join(home, 'AppData', 'Roaming'))
      : platform === 'darwin'
        ? join(home, 'Library', 'Application Support')
        : (env.XDG_CONFIG_HOME ?? join(home, '.config'));
  const editors = [...new Set([user, join(settings, 'Code', 'User')])];
  const desktop = [join(settings, 'Claude', 'claude_desktop_config.json')];
  if (platform === 'win32')
    desktop.push(join(env.LOCALAPPDATA ?? join(home, 'AppData', 'Local'), PACKAGED_CLAUDE));
  const cline = join('settings', 'cline_mcp_settings.json');
  return [
    ...editors.map((folder) => ({ title: 'VS Code', file: join(folder, 'mcp.json') })),
    {
      title: 'Copilot',
      file: join(env.COPILOT_HOME ?? join(home, '.copilot'), 'mcp-config.json'),
      convert: fromCopilot,
    },
    ...desktop.map((file) => ({ title: 'Claude Desktop', file })),
    { title: 'Claude Code', file: join(env.CLAUDE_CONFIG_DIR ?? home, '.claude.json') },
    { title: 'Cursor', file: join(home, '.cursor', 'mcp.json') },
    ...editors.map((folder) => ({
      title: 'Cline',
      file: join(folder, 'globalStorage', 'saoudrizwan.claude-dev', cline),
    })),
    { title: 'Cline', file: join(home, '.cline', 'data', cline) },
  ];
}

/** Copilot's `timeout` is always in milliseconds, and it expands a bare `$NAME` in `env` and `headers`. */
function fromCopilot(entry: JsonObject): JsonObject {
  const braced = (values: unknown): unknown =>
    mapEntries(values, (name, value) => [
      name,
      typeof value === 'string' ? value.replace(/\B\$([A-Z_][A-Z\d_]*)\b/g, '$${$1}') : value,
    ]);
  return mapEntries(entry, (key, value) => {
    if (key === 'timeout' && value) return [key, Number(value) / 1000];
    return [key, key === 'env' || key === 'headers' ? braced(value) : value];
  });
}

/**
 * Returns the entries in another host's file, including those that Claude Code keeps per project
 * for `folders`. The other host's approvals are never imported. Throws on a syntax error, after which
 * the parser only guesses.
 */
export function entriesIn(
  text: string,
  folders: readonly string[],
  convert: OtherHost['convert'] = withTimeoutInSeconds,
): [string, object][] {
  const errors: ParseError[] = [];
  const root = table.parse(
    parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }),
  );
  if (errors[0]) {
    const line = lineFinder(text)(errors[0].offset);
    const cause = describeSyntaxError(errors[0], text);
    throw new WordedError(phrase('line {line}: {cause}', { line, cause }));
  }
  // On Windows the editor writes a path as c:\a, and Claude Code writes it as C:/a.
  const normalize = (folder: string): string =>
    /^[a-z]:/i.test(folder) ? folder.replaceAll('\\', '/').toLowerCase() : folder;
  const own = Object.entries(table.parse(root.projects))
    .filter(([project]) => folders.some((folder) => normalize(folder) === normalize(project)))
    .map(([, project]) => table.parse(project));
  return [root.servers, root.mcpServers, ...own.map(({ mcpServers }) => mcpServers)]
    .flatMap((servers) => Object.entries(table.parse(servers)))
    .map(([name, written]) => {
      const entry = Object.entries(inUsualSpelling(convert(table.parse(written)))).filter(([key]) =>
        IMPORTED_KEYS.split(' ').includes(key),
      );
      const inputs = inputsUsedBy(entry, root.inputs);
      return [name.trim(), { ...Object.fromEntries(entry), ...(inputs.length > 0 && { inputs }) }];
    });
}
