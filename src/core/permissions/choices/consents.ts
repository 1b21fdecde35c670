// The workspace's entries that the user has agreed to run. This is a stored format.
import { createHash } from 'node:crypto';
import type { Proposal } from '../../../mcp/config/server-config.ts';
import type { Store } from '../../storage/store.ts';

export class Consents {
  constructor(private readonly store: Store) {}

  statusOf(server: string, { summary, firstSummary }: Proposal): 'given' | 'changed' | 'unasked' {
    const kept = this.store.get(keyOf(server));
    if (kept === undefined) return 'unasked';
    return [summary, firstSummary].map(digestOf).includes(kept as string) ? 'given' : 'changed';
  }

  withdraw(server: string): void {
    void this.store.update(keyOf(server), undefined);
  }

  give(server: string, { summary }: Proposal): void {
    void this.store.update(keyOf(server), digestOf(summary));
  }
}

function keyOf(server: string): string {
  return `consent.v1:${server}`;
}

function digestOf(summary: string): string {
  return createHash('sha256').update(summary).digest('hex');
}
