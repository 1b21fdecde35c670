// Every message between the extension host and the page. The page imports only the types.
import * as z from 'zod';
import type { Attachment } from '../extension/chat/events.ts';
import type { Answer, Change } from '../extension/chat/live.ts';

export interface ServerStatus {
  name: string;
  state: 'idle' | 'withheld' | 'starting' | 'ready' | 'failed';
  detail: string;
  roots: string;
  standing: 'confined' | 'unconfined' | 'remote' | undefined;
  access: string | undefined;
}

/** A model that a user who has none can get with one click. */
export interface Offering {
  action: 'use' | 'download';
  model: string;
  label: string;
  detail: string;
}

/** A line of the list that `/` or `@` opens. */
export interface Suggestion {
  label: string;
  detail: string;
  icon: string;
}

export interface Status {
  attached: Omit<Attachment, 'parts'>[];
  model: string;
  readOnly: boolean;
  servers: ServerStatus[];
  problems: string[];
}

export type Delta =
  | Change
  | { type: 'status'; status: Status }
  | { type: 'offerings'; offerings: Offering[] }
  | { type: 'suggestions'; typed: string; suggestions: Suggestion[] };

/** A snapshot is the deltas that lead from nothing to now. Later messages count up from it. */
export interface HostMessage {
  type: 'snapshot' | 'deltas';
  sequence: number;
  deltas: Delta[];
}

const count = z.int().positive();
const scope = z.enum(['chat', 'workspace']);

const answer: z.ZodType<Answer> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('deny'), reason: z.string().optional() }),
  z.object({
    type: z.literal('call'),
    scope: scope.optional(),
    args: z.record(z.string(), z.unknown()).optional(),
  }),
  z.object({
    type: z.literal('sampling'),
    model: z.string().optional(),
    maxTokens: count,
    system: z.string(),
    texts: z.array(z.string()),
    standing: z.object({ scope, tokens: count, perMinute: count }).optional(),
  }),
  z.object({ type: z.literal('reply'), text: z.string() }),
  z.object({ type: z.literal('page') }),
]);

export const viewMessage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('send'), text: z.string() }),
  z.object({ type: z.enum(['detach', 'preview', 'choose']), index: z.int() }),
  z.object({ type: z.literal('suggest'), typed: z.string() }),
  z.object({ type: z.literal('resource'), server: z.string(), uri: z.string() }),
  z.object({ type: z.literal('resume') }),
  z.object({ type: z.literal('stop') }),
  z.object({ type: z.literal('answer'), question: z.string(), answer }),
  z.object({
    type: z.literal('command'),
    name: z.enum([
      'key',
      'model',
      'settings',
      'log',
      'restart',
      'roots',
      'grants',
      'access',
      'tools',
      'readOnly',
      'signIn',
      'add',
      'import',
    ]),
    server: z.string().optional(),
  }),
  /** Asks for offerings, and takes one of them. */
  z.object({ type: z.literal('look') }),
  z.object({ type: z.literal('take'), model: z.string() }),
]);

export type ViewMessage = z.infer<typeof viewMessage>;
