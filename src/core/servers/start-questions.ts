// Gives a starting server what only the user has, an input's value or a sign-in, by asking.
import type { Host, Vault } from '../../mcp/host.ts';
import type { QuestionQueue } from '../chat/questions/question-queue.ts';

export function startQuestions(
  questions: QuestionQueue,
  { vault, externalAddress }: { vault: Vault; externalAddress: Host['browser']['route'] },
): Pick<Host, 'input' | 'browser'> {
  return {
    input: (server, input, signal) =>
      questions.askOnce(
        { type: 'input', server, input },
        {
          recall: () => vault.get(input.slot),
          async remember(answer) {
            if (answer.type === 'deny') return undefined;
            await vault.store(input.slot, answer.value);
            return answer.value;
          },
        },
        signal,
      ),
    browser: {
      route: externalAddress,
      signIn: async (page, signal) =>
        (await questions.ask({ type: 'signIn', page }, signal)).type === 'signIn',
      async askCredentials(need, signal) {
        const answer = await questions.ask({ type: 'credentials', need }, signal);
        return answer.type === 'deny' ? undefined : answer.credentials;
      },
    },
  };
}
