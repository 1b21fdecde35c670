// The part of a chat that exists only while a turn runs, and is never stored.
import type { ChatEvent, Part } from './events.ts';

/** A piece of the reply that is streaming. */
export interface Fragment {
  type: 'text' | 'thinking';
  text: string;
}

export type Activity =
  | { type: 'idle' | 'tools' }
  | { type: 'servers'; names: string[] }
  | { type: 'loading' | 'model' | 'summary'; since: number };

/** What a server wants to send to the model, as the user sees it before deciding. */
export interface SamplingRequest {
  server: string;
  model: string;
  maxTokens: number;
  system: string;
  messages: { role: 'user' | 'assistant'; parts: Part[] }[];
}

export type Question =
  { type: 'call'; call: string } | { type: 'sampling'; request: SamplingRequest };

export interface Progress {
  done: number;
  total?: number;
  message?: string;
}

export interface Live {
  activity: Activity;
  questions: (Question & { id: string })[];
  progress: (Progress & { call: string })[];
}

export type Change =
  | { type: 'event'; event: ChatEvent }
  | { type: 'fragment'; fragment: Fragment }
  | { type: 'live'; live: Live };
