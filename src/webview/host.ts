import type { ViewMessage } from './protocol.ts';

declare function acquireVsCodeApi(): {
  postMessage(message: ViewMessage): void;
  getState(): { unsent: string } | undefined;
  setState(state: { unsent: string }): void;
};

const api = acquireVsCodeApi();

export function post(message: ViewMessage): void {
  api.postMessage(message);
}

/** What is typed and not yet sent, which outlives the page. */
export const unsent = {
  get: (): string => api.getState()?.unsent ?? '',
  set: (text: string): void => api.setState({ unsent: text }),
};
