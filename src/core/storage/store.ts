/**
 * A key-value store outside the workspace's folders, so that no file in a workspace can set a
 * value.
 */
export interface Store {
  get(key: string): unknown;
  /** `get` returns the new value at once, without waiting for this promise. */
  update(key: string, value: unknown): PromiseLike<void>;
}
