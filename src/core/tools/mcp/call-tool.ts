// Calls a server's tool, and adds to its result what the model needs to know about it.
import type { CallToolResult, Tool as Listed } from '@modelcontextprotocol/client';
import { causeIn } from '../../../base/errors/errors.ts';
import type { JsonObject } from '../../../base/json.ts';
import { phrase, words, type Words } from '../../../base/l10n/phrase.ts';
import { splitName } from '../../../base/secret-names.ts';
import { appOf } from '../../../mcp/apps.ts';
import { describePolicy } from '../../../mcp/effective-policy.ts';
import { UnknownOutcome } from '../../../mcp/host.ts';
import { callServerTool } from '../../../mcp/requests.ts';
import type { Server } from '../../../mcp/server.ts';
import { labels, textOf, textResult, toStored, type Result } from '../../chat/events.ts';
import { pathOutside } from '../../permissions/paths.ts';
import { missingAccess } from '../access/missing-access.ts';
import { validationMessages } from '../arguments/validate.ts';
import { resultOf } from '../content.ts';
import { contextOf, type Caller, type RunContext } from '../tool.ts';
import { placesOf } from './server-paths.ts';

/**
 * The servers that have returned a resource link. They get the resource tools, because a server
 * need not list the resources that it links to.
 */
export const serversWithLinks = new WeakSet<Server>();

const WRITES = /^(write|create|edit|save|move|delete|remove|append|update)$/i;

export async function callTool(
  server: Server,
  tool: Listed,
  args: JsonObject,
  caller: Caller,
  context: RunContext,
): Promise<Result> {
  const { policy } = server;
  const answered = await callServerTool(server, tool, args, contextOf(context)).then(
    (raw) => toResult(raw, tool, caller),
    (error: unknown) => {
      if (context.signal.aborted || error instanceof UnknownOutcome) throw error;
      return textResult('error', causeIn(error));
    },
  );
  const isOpen =
    policy.kind === 'confined' ? policy.network === true : policy.kind === 'unconfined';
  const result: Result = isOpen ? { ...answered, unrecorded: 'all' } : answered;
  if (result.parts.some((part) => part.type === 'text' && part.source?.type === 'link'))
    serversWithLinks.add(server);
  if (result.outcome !== 'error' || policy.kind !== 'confined') return result;
  const places = placesOf(server);
  const missing = missingAccess(
    {
      error: textOf(result.parts),
      outside: pathOutside(args, places),
      writes: splitName(tool.name).some((word) => WRITES.test(word)),
      home: server.machine.home,
      cwd: places.cwd,
    },
    policy,
  );
  if (!missing) return result;
  const note = phrase('The server is confined, and may not {why}. Its access: {access}.', {
    why: missing.lacked,
    access: describePolicy(policy),
  });
  return { ...withNote(result, note), ...missing };
}

function withNote(result: Result, note: Words): Result {
  return { ...result, parts: [...result.parts, { type: 'text', ...toStored(words`[${note}]`) }] };
}

function toResult(raw: CallToolResult, tool: Listed, caller: Caller): Result {
  const app = caller === 'app' ? undefined : appOf(tool);
  // When the tool has an app, the model does not get the structured content, which is meant for the
  // app to draw and can be large.
  let result = resultOf(
    app && raw.content.length > 0 ? { ...raw, structuredContent: undefined } : raw,
  );
  const schemaError = !raw.isError && outputSchemaError(raw.structuredContent, tool);
  if (schemaError)
    result = withNote(
      result,
      phrase("This does not fit the tool's output schema. {schemaError}", { schemaError }),
    );
  const { data: ifc } = labels.safeParse(raw._meta?.ifc);
  return {
    ...result,
    ...(ifc && { labels: ifc }),
    ...(app && { app }),
    ...((app || caller === 'app') && { raw }),
  };
}

/**
 * Returns the first mismatch with the output schema. This never throws, because the tool has
 * already run and its result must be kept.
 */
function outputSchemaError(structured: unknown, { outputSchema }: Listed): Words | undefined {
  try {
    return outputSchema && structured !== undefined
      ? validationMessages(outputSchema, structured)[0]
      : undefined;
  } catch {
    return undefined;
  }
}
