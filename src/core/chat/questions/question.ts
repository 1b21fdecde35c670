// Everything that the core asks the user, and the interface through which a front end asks it.
import type { Input } from '../../../mcp/config/find-inputs.ts';
import type { ServerConfig } from '../../../mcp/config/server-config.ts';
import type { Answer as FieldValue, Form } from '../../../mcp/elicitation/form.ts';
import type { Page } from '../../../mcp/elicitation/url.ts';
import type { CredentialsNeed, TypedCredentials } from '../../../mcp/host.ts';
import type { Server } from '../../../mcp/server.ts';
import type { Card, CardAnswer } from '../live.ts';
import type { Words } from '../../../base/l10n/phrase.ts';

/**
 * A file whose present contents an undo would replace, although the calls did not write them. With
 * `partial`, its call also destroyed something that cannot come back, whose data the file may hold.
 */
export interface Conflict {
  path: string;
  why: 'changed' | 'unsaved' | 'author' | 'partial';
}

export type Question =
  | Card
  | { type: 'form'; form: Form }
  /** The front end opens the page in the user's browser before it answers yes. */
  | { type: 'openPage'; page: Page }
  | { type: 'signIn'; page: Page }
  | { type: 'credentials'; need: CredentialsNeed }
  | { type: 'input'; server: ServerConfig; input: Input }
  /** `changed` means that the user agreed to an earlier version of the workspace's entry. */
  | { type: 'consent'; server: Server; changed: boolean }
  | { type: 'unconfined'; server: ServerConfig; why: Words }
  | { type: 'conflicts'; conflicts: Conflict[]; redo: boolean }
  /** The turns that a resend leaves behind changed `paths`, and no undo reaches what is `lasting`. */
  | { type: 'resend'; paths: string[]; lasting: Words[] };

/** An answer has the same type as its question, or is a denial, which every question accepts. */
export type Answer =
  | CardAnswer
  | { type: 'form'; content: Record<string, FieldValue> }
  | { type: 'openPage' }
  | { type: 'signIn' }
  | { type: 'credentials'; credentials: TypedCredentials }
  | { type: 'input'; value: string }
  /** `again` means that the user has changed the server's access, and is to be asked once more. */
  | { type: 'consent'; again?: boolean }
  | { type: 'unconfined' }
  | { type: 'conflicts'; overwrite: boolean }
  | { type: 'resend'; undo: boolean };

export type QuestionOf<Type> = Extract<Question, { type: Type }>;
export type AnswerTo<Type> = Extract<Answer, { type: Type | 'deny' }>;

/** A front end with no user is `{ ask: () => Promise.resolve({ type: 'deny' }) }`. */
export interface FrontEnd {
  /**
   * Shows one question, and should close it when `signal` aborts. The next one waits for the answer,
   * unless the user's own undo or resend raised it. `card` moves the question into the chat.
   */
  ask(question: Question, signal: AbortSignal): Promise<Answer | 'card'>;
  /**
   * Picks the questions that go straight into their chat's `live.questions`, any number at once,
   * where they wait for `Chat.answer`. Without this, every question comes to `ask`.
   */
  isCard?(question: Question): boolean;
}
