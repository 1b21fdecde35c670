// An extension that registers a model with `vscode.lm`, and takes its lines from a test's script.
import * as vscode from 'vscode';
import { pieces, type Seen, type Step } from '../../models/script.ts';

const { LanguageModelTextPart: Text, LanguageModelToolResultPart: Result } = vscode;
const { LanguageModelThinkingPart: Thinking } = vscode as unknown as {
  LanguageModelThinkingPart: typeof Text;
};

const MODEL = {
  id: 'tiny',
  name: 'Tiny',
  family: 'tiny',
  version: '1',
  maxInputTokens: 64_000,
  maxOutputTokens: 4000,
  capabilities: { toolCalling: true, imageInput: true },
};

export function activate() {
  vscode.lm.registerLanguageModelChatProvider('acme', {
    provideLanguageModelChatInformation: () => [MODEL],
    provideTokenCount: () => Promise.resolve(1),
    async provideLanguageModelChatResponse(_, messages, options, progress, token) {
      const cancelled = new AbortController();
      token.onCancellationRequested(() => cancelled.abort());
      const body = JSON.stringify(seenIn(messages, options));
      const response = await fetch(process.env.SCRIPT_URL!, {
        method: 'POST',
        body,
        signal: cancelled.signal,
      });
      const step = JSON.parse(decodeURIComponent(response.headers.get('step')!)) as Step;
      if (step.status)
        throw step.status === 429
          ? vscode.LanguageModelError.Blocked(step.message)
          : new Error(step.message);

      for (const piece of pieces(step.thinking ?? '')) progress.report(new Thinking(piece));
      for (const piece of pieces(step.text ?? '')) progress.report(new Text(piece));
      for (const [index, [name, args]] of (step.calls ?? []).entries()) {
        progress.report(
          new vscode.LanguageModelToolCallPart(`call_${index}`, name, args as object),
        );
      }
      await response.text().catch(() => undefined);
      if (step.end === 'error') throw new Error('Output blocked');
    },
  });
}

function seenIn(
  messages: readonly vscode.LanguageModelChatRequestMessage[],
  { tools = [], modelOptions }: vscode.ProvideLanguageModelChatResponseOptions,
): Seen {
  const texts = (parts: readonly unknown[]) =>
    parts.flatMap((part) => (part instanceof Text ? [part.value] : []));
  const parts = messages
    .filter(({ role }) => role === vscode.LanguageModelChatMessageRole.User)
    .flatMap(({ content }) => content);
  const user = texts(parts);
  return {
    system: user[0]?.startsWith('You are Rootbound') ? user.shift()! : '',
    tools: tools.map(({ name }) => name),
    user,
    results: messages
      .at(-1)!
      .content.flatMap((part) => (part instanceof Result ? [texts(part.content).join('\n')] : [])),
    images: parts
      .flatMap((part) => (part instanceof Result ? part.content : [part]))
      .filter((part) => 'mimeType' in (part as object)).length,
    maxTokens: modelOptions?.max_tokens as number | undefined,
  };
}
