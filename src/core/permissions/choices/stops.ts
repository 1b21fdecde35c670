// Stores which servers the user has stopped. Adding a folder restarts the extension, and that must
// not start them again.
import type { Scopes } from './scopes.ts';

export class Stops {
  constructor(private readonly scopes: Scopes) {}

  has(server: string): boolean {
    return [...this.scopes.here(`stopped.v1:${server}`).values()].includes(true);
  }

  set(server: string, stopped: boolean): void {
    if (stopped !== this.has(server)) this.scopes.saveHere(`stopped.v1:${server}`, stopped);
  }
}
