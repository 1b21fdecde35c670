import { Failure } from '../chat/failure.ts';
import type { Model } from './model.ts';

export const ANTHROPIC_URL = 'https://api.anthropic.com';

/** What opening a model needs from the editor. */
export interface Access {
  baseUrl(provider: 'anthropic'): string;
  key(origin: string): PromiseLike<string | undefined>;
  env: Readonly<Record<string, string | undefined>>;
  fetch: typeof fetch;
}

/** Opens `<provider>/<model id>`, loading the provider's client on first use. */
export async function openModel(name: string, access: Access, signal: AbortSignal): Promise<Model> {
  const id = /^anthropic\/(.+)$/.exec(name)?.[1];
  if (!id) {
    throw new Failure(
      `"${name}" is not a model. Set rootbound.model to one like anthropic/claude-sonnet-5-6.`,
      'settings',
    );
  }
  const baseUrl = access.baseUrl('anthropic');
  const origin = originOf(baseUrl);
  const key = (await access.key(origin)) ?? (access.env.ANTHROPIC_API_KEY?.trim() || undefined);
  if (!key && origin === ANTHROPIC_URL)
    throw new Failure('Claude needs an Anthropic API key.', 'key');

  const { anthropicModel } = await import('./anthropic.ts');
  return anthropicModel(id, { baseUrl, key, fetch: access.fetch }, signal);
}

export function originOf(baseUrl: string): string {
  const url = URL.parse(baseUrl);
  if (url && /^https?:$/.test(url.protocol)) return url.origin;
  throw new Failure(
    `The model's address "${baseUrl}" must begin with http:// or https://.`,
    'settings',
  );
}
