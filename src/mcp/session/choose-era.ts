// Some servers speak both eras, and have tools that work in only one of them.
import type { CallToolResult, ServerCapabilities } from '@modelcontextprotocol/client';
import { NEEDS_LEGACY_ERA, NEEDS_MODERN_ERA } from '../../base/errors/patterns.ts';
import type { Protocol } from '../config/entry.ts';
import type { ServerConfig } from '../config/server-config.ts';
import type { Listing } from '../host.ts';

/**
 * FastMCP's `ctx.elicit()` works only in the legacy era, and nothing shows which tool uses it. So a
 * FastMCP server gets that era, unless it has an extension for tasks, which needs the modern one.
 */
export function prefersLegacy(
  { tools }: Listing,
  { extensions = {} }: ServerCapabilities,
): boolean {
  return (
    tools.some(({ _meta }) => _meta?.fastmcp) && !('io.modelcontextprotocol/tasks' in extensions)
  );
}

export function errorTextOf({ isError, content }: CallToolResult): string {
  return isError ? content.map((block) => (block.type === 'text' ? block.text : '')).join() : '';
}

/** Returns the other era, if a tool's error says that the tool needs it. */
export function eraNeededBy(error: string, isModern: boolean): Protocol | undefined {
  if (isModern) return NEEDS_LEGACY_ERA.test(error) ? 'legacy' : undefined;
  return NEEDS_MODERN_ERA.test(error) ? 'modern' : undefined;
}

export function adviceOnEra(needed: Protocol, { name, protocol }: ServerConfig): string {
  const key = `"protocol": "${needed}"`;
  const advice = protocol
    ? `Write ${key} in the entry of "${name}".`
    : `"${name}" restarts with it. To keep that, add ${key} to its entry.`;
  return `[This tool needs the ${needed} protocol. ${advice} The call was not repeated, and part of it may have run.]`;
}
