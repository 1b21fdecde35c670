import { Ollama } from 'ollama';
import { CHATML } from '../../../scripts/ollama.ts';
import { DEFAULT_CLAUDE } from '../../../src/core/models/providers.ts';
import { realOllama } from '../runtimes.ts';

const MAX_REPLY_TOKENS = 300;

export interface Runtime {
  settings: { model: string; baseUrl: string; key: string | undefined };
  /** An OpenAI-compatible address of the same weights, for the plain loop. */
  plain?: { baseUrl: string; model: string };
}

function skipped(variable: string) {
  console.log(`    Skipped: set ${variable} to run these.`);
  return undefined;
}

export const RUNTIMES: Record<string, () => Promise<Runtime | undefined> | Runtime | undefined> = {
  async Ollama() {
    const { name, baseUrl } = await realOllama();
    const client = new Ollama({ host: baseUrl });
    const capped = { from: name, parameters: { num_predict: MAX_REPLY_TOKENS, num_ctx: 8192 } };
    await client.create({ ...capped, model: `${name}-capped` });
    // The plain loop needs native tool calling, which an imported model's own template may lack.
    await client.create({ ...capped, model: `${name}-tools`, template: CHATML });
    return {
      settings: { model: `ollama/${name}-capped`, baseUrl, key: undefined },
      plain: { baseUrl: `${baseUrl}/v1`, model: `${name}-tools` },
    };
  },

  'a server of your own'() {
    const { ROOTBOUND_LIVE_URL: baseUrl, ROOTBOUND_LIVE_MODEL: model = 'local' } = process.env;
    if (!baseUrl) return skipped('ROOTBOUND_LIVE_URL');
    // The plain loop needs native tool calling, which a model in your own Ollama may lack.
    if (model.startsWith('ollama/')) return { settings: { model, baseUrl, key: undefined } };
    return {
      settings: { model: `openai/${model}`, baseUrl, key: undefined },
      plain: { baseUrl, model },
    };
  },

  // A variable of its own, so that a key which is merely lying in the shell is never spent.
  Anthropic() {
    const key = process.env.ROOTBOUND_LIVE_ANTHROPIC_KEY;
    if (!key) return skipped('ROOTBOUND_LIVE_ANTHROPIC_KEY');
    return { settings: { model: DEFAULT_CLAUDE, baseUrl: 'https://api.anthropic.com', key } };
  },
};
