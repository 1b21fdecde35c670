import type { Block } from '../../chat/events.ts';
import type { ToolDefinition } from '../model.ts';

/**
 * Gives a call the full name of the one offered tool that it can mean, as `weather__get_weather` for
 * `get_weather` or `weather`. A small model that is told its mistake only copies it from the history.
 */
export function withFullNames(blocks: Block[], tools: readonly ToolDefinition[]): Block[] {
  const plain = (name: string): string => name.toLowerCase().replace(/^functions\.|[^a-z\d]/g, '');
  return blocks.map((block) => {
    if (block.type !== 'call' || tools.some(({ name }) => name === block.name)) return block;
    const written = plain(block.name);
    const [meant, ...others] = tools.filter(({ name }) =>
      [name, ...name.split('__')].map(plain).includes(written),
    );
    return written && meant && others.length === 0 ? { ...block, name: meant.name } : block;
  });
}
