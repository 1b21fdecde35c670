import { Failure } from '../chat/failure.ts';
import type { Endpoint, Provider } from './model.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';

export const DEFAULT_CLAUDE = 'anthropic/claude-sonnet-5-6';

interface Kind {
  title: Words;
  /** The origin of the vendor's hosted API, which is never contacted without a key. */
  hosted?: string;
  ifDown?: Words;
  ifMissing?: Words;
  /** Each client is loaded on first use. */
  connect(endpoint: Endpoint): Promise<Provider>;
}

/** The providers that have an address, which is all of them except the editor's own models. */
export const ENDPOINTS = {
  ollama: {
    title: 'Ollama',
    ifDown: phrase('Start Ollama (ollama serve), then retry.'),
    ifMissing: phrase('Download it from the model picker, or choose another model.'),
    connect: async (endpoint) => (await import('./ollama/provider.ts')).ollama(endpoint),
  },
  lmstudio: {
    title: 'LM Studio',
    ifDown: phrase("Start LM Studio's server (lms server start), then retry."),
    connect: async (endpoint) => (await import('./openai/provider.ts')).lmstudio(endpoint),
  },
  anthropic: {
    title: 'Anthropic',
    hosted: 'https://api.anthropic.com',
    connect: async (endpoint) => (await import('./anthropic/provider.ts')).anthropic(endpoint),
  },
  openai: {
    title: 'OpenAI-compatible',
    hosted: 'https://api.openai.com',
    connect: async (endpoint) => (await import('./openai/provider.ts')).openai(endpoint),
  },
} satisfies Record<string, Kind>;

export type EndpointName = keyof typeof ENDPOINTS;
export type ProviderName = EndpointName | 'vscode';

export const PROVIDERS = [...Object.keys(ENDPOINTS), 'vscode'] as ProviderName[];

export function kindOf(provider: ProviderName): Partial<Kind> & Pick<Kind, 'title'> {
  return provider === 'vscode' ? { title: phrase('This editor') } : ENDPOINTS[provider];
}

export function providerOf(model: string): ProviderName | undefined {
  return PROVIDERS.find((provider) => model.toLowerCase().startsWith(`${provider}/`));
}

export function addressOf(baseUrl: string): URL {
  const url = URL.parse(baseUrl);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Failure(
    phrase('The model\'s address "{baseUrl}" must begin with http:// or https://.', { baseUrl }),
    'settings',
  );
}

/** Keys are stored per origin, so a changed address never receives another endpoint's key. */
export function keySlot(origin: string): string {
  return `key.v1:${origin}`;
}
