/** Caches a function's result by the identity of its argument, which must never be mutated. */
export function memoize<Value extends object, Result>(
  compute: (value: Value) => Result,
): (value: Value) => Result {
  const cache = new WeakMap<Value, Result>();
  return (value) => {
    let result = cache.get(value);
    if (result === undefined && !cache.has(value)) cache.set(value, (result = compute(value)));
    return result as Result;
  };
}

/** Returns a cache of one result, which is computed again when any of its inputs is another value. */
export function lastResult<Result>(): (inputs: unknown[], compute: () => Result) => Result {
  let last: { inputs: unknown[]; result: Result } | undefined;
  return (inputs, compute) => {
    if (!last || inputs.some((input, at) => input !== last?.inputs[at]))
      last = { inputs, result: compute() };
    return last.result;
  };
}
