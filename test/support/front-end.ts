// The front end of the tests. It shows the same cards as the editor, and a script answers its dialogs.
import { approveUnedited } from '../../src/core/agent/sampling/request.ts';
import type { SamplingRequest } from '../../src/core/chat/live.ts';
import type { Conflict, FrontEnd } from '../../src/core/chat/questions/question.ts';
import { isCard } from '../../src/extension/dialogs/cards.ts';
import type { ClientFeatures, Host } from '../../src/mcp/host.ts';
import type { Form, FormResult } from '../../src/mcp/elicitation/form.ts';
import type { Page } from '../../src/mcp/elicitation/url.ts';
import type { Server } from '../../src/mcp/server.ts';

/** What the person does in each dialog. A dialog that has no entry is an error. */
export interface Script extends Partial<Pick<Host, 'input' | 'acceptUnconfined'>> {
  consent?: (server: Server, changed: boolean) => Promise<'start' | 'declined' | 'again'>;
  signIn?: Host['browser']['signIn'];
  askCredentials?: Host['browser']['askCredentials'];
  conflicts?: (conflicts: Conflict[]) => Promise<'overwrite' | 'skip' | undefined>;
  resend?: (paths: string[]) => Promise<'undo' | 'keep' | undefined>;
  dialogs?: {
    confirmSampling?: (request: SamplingRequest) => Promise<'allow' | 'deny' | 'review'>;
    fillForm?: (form: Form, signal: AbortSignal) => Promise<FormResult>;
    openPage?: (page: Page) => ReturnType<ClientFeatures['openPage']>;
  };
}

export function scriptedFrontEnd(script: Script): FrontEnd {
  return {
    isCard: (question) => isCard(question, false),
    async ask(question, signal) {
      const unexpected = () => Promise.reject(new Error(`Nobody expected "${question.type}".`));
      const { confirmSampling, fillForm, openPage } = script.dialogs ?? {};
      const deny = { type: 'deny' } as const;
      switch (question.type) {
        case 'sampling': {
          const choice = await (confirmSampling ?? unexpected)(question.request);
          if (choice === 'review') return 'card';
          return choice === 'allow' ? approveUnedited(question.request) : deny;
        }
        case 'form': {
          const result = await (fillForm ?? unexpected)(question.form, signal);
          if (result.action === 'accept') return { type: 'form', content: result.content };
          return { ...deny, cancelled: result.action === 'cancel' };
        }
        case 'openPage': {
          const action = await (openPage ?? unexpected)(question.page);
          if (action === 'accept') return { type: 'openPage' };
          return { ...deny, cancelled: action === 'cancel' };
        }
        case 'signIn':
          return (await (script.signIn ?? unexpected)(question.page, signal))
            ? { type: 'signIn' }
            : deny;
        case 'credentials': {
          const credentials = await script.askCredentials?.(question.need, signal);
          return credentials ? { type: 'credentials', credentials } : deny;
        }
        case 'input': {
          const value = await (script.input ?? unexpected)(question.server, question.input, signal);
          return value === undefined ? deny : { type: 'input', value };
        }
        case 'consent': {
          const choice = await (script.consent ?? unexpected)(question.server, question.changed);
          return choice === 'declined' ? deny : { type: 'consent', again: choice === 'again' };
        }
        case 'unconfined':
          return (await (script.acceptUnconfined ?? unexpected)(question.server, question.why))
            ? { type: 'unconfined' }
            : deny;
        case 'conflicts': {
          const choice = await (script.conflicts ?? unexpected)(question.conflicts);
          return choice ? { type: 'conflicts', overwrite: choice === 'overwrite' } : deny;
        }
        case 'resend': {
          const choice = await (script.resend ?? unexpected)(question.paths);
          return choice ? { type: 'resend', undo: choice === 'undo' } : deny;
        }
        default:
          return 'card';
      }
    },
  };
}
