import type { WorkspacePath } from './workspace.ts';

/**
 * Leaves the files that the user's rules restrict out of a listing or a search, and adds a note
 * when it has left any out.
 */
export class RuleFilter {
  private leftOut = false;

  constructor(private readonly allows: ((path: string) => boolean) | undefined) {}

  admits({ displayPath }: WorkspacePath): boolean {
    const admitted = this.allows?.(displayPath) ?? true;
    this.leftOut ||= !admitted;
    return admitted;
  }

  withNote(text: string): string {
    return this.leftOut ? `${text}\n[The user's rules keep some files out of this.]` : text;
  }
}
