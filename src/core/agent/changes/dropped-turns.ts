// What the turns that Try again or an edit leaves behind have done to the world.
import { BUILT_IN_SERVER } from '../../../mcp/config/server-config.ts';
import { callsIn, offersIn, type ChatEvent } from '../../chat/events.ts';
import { describeGap } from '../../chat/receipt-text.ts';
import { undoneRowsOf, undoStateOf } from '../../chat/undo-state.ts';
import { phrase, type Words } from '../../../base/l10n/phrase.ts';

export interface DroppedEffects {
  /** The calls that have changes left to undo, and the files that those are in. */
  calls: string[];
  paths: string[];
  /** A phrase for each effect that no undo reaches. */
  lasting: Words[];
}

export function effectsFrom(events: readonly ChatEvent[], index: number): DroppedEffects {
  const state = undoStateOf(events);
  const dropped = events.slice(index);
  const names = new Map(dropped.flatMap(callsIn).map(({ id, name }) => [id, name]));
  const offered = new Map(events.flatMap(offersIn).map((tool) => [tool.name, tool]));
  const calls = new Set<string>();
  const paths = new Set<string>();
  const lasting: Words[] = [];
  const outside = new Set<string>();

  for (const event of dropped) {
    if (event.type === 'run') {
      const { server, tool = '' } = offered.get(names.get(event.call) ?? '') ?? {};
      if (server !== BUILT_IN_SERVER || tool === 'run_command')
        outside.add(`${server ?? ''}/${tool}`);
    }
    if (event.type !== 'receipt') continue;
    const undone = undoneRowsOf(state, event.call);
    if (undone.size < event.undoable) calls.add(event.call);
    if (event.failure) lasting.push(phrase('changes that were not recorded'));
    for (const [row, { path, gap, by }] of event.files.entries()) {
      if (by === 'user' || undone.has(row)) continue;
      if (!gap) paths.add(path);
      else if (gap !== 'regenerable') lasting.push(describeGap(path, gap));
    }
  }
  if (outside.size > 0)
    lasting.push(
      phrase('any effect of {names} outside your folders, such as on a remote service', {
        names: [...outside].join(', '),
      }),
    );
  return {
    calls: [...calls],
    paths: [...paths],
    lasting: [...new Map(lasting.map((each) => [JSON.stringify(each), each])).values()],
  };
}
