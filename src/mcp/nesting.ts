/** Looks no further than the limit, so no input can exhaust the stack. */
export function isDeeperThan(limit: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return limit === 0 || Object.values(value).some((child) => isDeeperThan(limit - 1, child));
}
