const KEEP_MS = 600_000;

/** Keeps what endpoints say about their models, so that a message need not wait for it again. */
export class DescriptionCache {
  private readonly entries = new Map<string, { until: number; value: unknown }>();

  async remember<T>(key: string, load: () => Promise<T>): Promise<T> {
    const entry = this.entries.get(key);
    if (entry && entry.until > Date.now()) return entry.value as T;
    const value = await load();
    this.entries.set(key, { until: Date.now() + KEEP_MS, value });
    return value;
  }

  clear(): void {
    this.entries.clear();
  }
}
