// Rewrites an entry that is pasted or imported from another host in VS Code's spelling, so that the
// editor does not underline it.
import { isJsonObject, type JsonObject } from '../../../base/json.ts';

export const ADDRESS = /^(https?|unix|pipe):\/\//i;

export function inUsualSpelling<Entry>(written: Entry): Entry {
  if (!isJsonObject(written)) return written;
  // Windsurf writes `serverUrl`, Gemini `httpUrl`, Cline `transportType` and Copilot `oauthClientId`.
  const { serverUrl, httpUrl, transportType, oauthClientId, ...entry }: JsonObject = written;
  const [url, type] = [entry.url ?? serverUrl ?? httpUrl, entry.type ?? transportType];
  if (url !== undefined) entry.url = url;
  if (type !== undefined)
    entry.type =
      typeof type === 'string'
        ? type
            .trim()
            .toLowerCase()
            .replace(/^local$/, 'stdio')
            .replace(/^streamable[-_]?/, '')
        : type;
  if (oauthClientId) entry.oauth ??= { clientId: oauthClientId };
  if ([entry.tools].flat().includes('*')) delete entry.tools;
  return entry as Entry;
}

/** Whether an entry asks its own host to offer only some of the server's tools. */
export function limitsTools(entry: unknown): boolean {
  return (
    isJsonObject(entry) && ['tools', 'includeTools', 'excludeTools'].some((key) => key in entry)
  );
}
