import { useState } from 'preact/hooks';
import type { ViewMessage } from './protocol.ts';

declare function acquireVsCodeApi(): {
  postMessage(message: ViewMessage): void;
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
};

const api = acquireVsCodeApi();

export function post(message: ViewMessage): void {
  api.postMessage(message);
}

/** State that outlives the page, for what is typed and not yet sent. */
export function useKept<T>(key: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(() => (api.getState()?.[key] as T | undefined) ?? initial);
  const keep = (next: T): void => {
    setValue(() => next);
    api.setState({ ...api.getState(), [key]: next });
  };
  return [value, keep];
}

export function forget(key: string): void {
  api.setState({ ...api.getState(), [key]: undefined });
}
