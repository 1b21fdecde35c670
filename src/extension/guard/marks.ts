import * as z from 'zod/mini';
import type { Memory } from './memory.ts';

/** `off` keeps a tool from the model, and a `favourite` never has to be searched for. */
export type Mark = 'off' | 'favourite';

const names = z.catch(z.array(z.string()), []);

/** What the user has marked tools as, in this workspace. This is a stored format. */
export class Marks {
  constructor(private readonly memory: Memory) {}

  of(mark: Mark, server: string): Set<string> {
    return new Set(names.parse(this.memory.get(`${mark}.v1:${server}`) ?? []));
  }

  set(mark: Mark, server: string, tool: string, marked: boolean): void {
    const tools = this.of(mark, server);
    tools[marked ? 'add' : 'delete'](tool);
    void this.memory.update(`${mark}.v1:${server}`, [...tools]);
  }
}
