// Adds to a provider's own model what every model needs: retries, tracing, fallbacks and a price.
import { setImmediate } from 'node:timers/promises';
import { untilAborted } from '../../base/abort.ts';
import type { Usage } from '../chat/events.ts';
import type { SentRequest } from '../chat/log/trace-file.ts';
import { takesImages, withFallbacks } from './compat/adapt.ts';
import { requestFailure } from './failures.ts';
import { ASSUMED_WINDOW } from './model.ts';
import type { Abilities, Model, Provider, SendRequest } from './model.ts';
import type { Override } from './overrides.ts';
import { costOf, FREE, lookUp } from './prices.ts';
import type { ProviderName } from './providers.ts';
import { NoResponse } from './request-error.ts';
import { withRetries, type OnRetry } from './retry.ts';

/** No Claude model has a smaller window. */
const CLAUDE_WINDOW = 200_000;

export interface Watchers {
  /** Called for each request for a reply, as it is sent. Copy the body to keep it. */
  onSent?: (sent: SentRequest) => void;
  onRetry?: OnRetry;
}

interface OpenOptions extends Watchers {
  name: string;
  provider: ProviderName;
  id: string;
  override: Override;
  fetch: typeof fetch;
  connect: (fetcher: typeof fetch) => Promise<Provider>;
  /** Abilities are kept across turns, so that an endpoint has to refuse one only once. */
  knownAbilities: Map<string, Abilities>;
  baseUrl: string | undefined;
  onFailure: () => void;
}

export async function openModel(options: OpenOptions, signal: AbortSignal): Promise<Model> {
  const { name, provider, id, override, baseUrl, knownAbilities, onSent, onRetry } = options;
  let opened = false;
  const tracedFetch: typeof fetch = async (url, init) => {
    const body = init?.body;
    if (!opened || !(typeof body === 'string' || Buffer.isBuffer(body)))
      return options.fetch(url, init);
    const { origin, pathname } = new URL(url instanceof Request ? url.url : url);
    // The request is reported on the next tick, so that tracing does not delay it, and before its
    // response is read, after which the provider may reuse the body's bytes.
    const [response] = await Promise.all([
      options.fetch(url, init).catch((reason: unknown) => {
        throw new NoResponse(reason);
      }),
      setImmediate().then(() => onSent?.({ to: `POST ${origin}${pathname}`, body })),
    ]);
    return response;
  };
  const native = await (await options.connect(tracedFetch)).open(id, override.window, signal);
  opened = true;
  const send: SendRequest = (request, ...rest) => {
    if (provider === 'vscode')
      onSent?.({
        to: "The editor's model, in a form of the editor's own",
        body: JSON.stringify(request),
      });
    return native.reply(request, ...rest);
  };

  const declared = {
    tools: override.tools ?? native.tools,
    images: override.images ?? native.images,
  };
  const host = URL.parse(baseUrl ?? '')?.host ?? provider;
  const identity = JSON.stringify([name, host, declared]);
  // `decoding` is reset for each turn, since the image that failed may no longer be in the
  // request.
  const abilities = { ...(knownAbilities.get(identity) ?? declared), decoding: undefined };
  knownAbilities.set(identity, abilities);

  const listed = native.free ? undefined : lookUp(name, baseUrl);
  const price = override.price ?? (native.free ? FREE : undefined);
  const window = override.window ?? native.window ?? listed?.window;
  const priceOf = (usage: Usage): number | undefined =>
    price ? costOf(usage, price) : (usage.cost ?? listed?.cost(usage));
  const sendWithFallbacks = withFallbacks(send, abilities, {
    writesCalls: provider !== 'anthropic',
    isPaid: Boolean(priceOf({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0 })),
  });

  const model: Model = {
    name,
    window: window ?? (provider === 'anthropic' ? CLAUDE_WINDOW : ASSUMED_WINDOW),
    assumesWindow: window === undefined,
    hasOwnPrice: override.price !== undefined,
    loaded: native.loaded ?? true,
    defers: native.defers === true && declared.tools === true,
    seesImages: () => takesImages(abilities),
    async reply(request, onFragment, signal, onRestart) {
      const replying = withRetries(() => sendWithFallbacks(request, onFragment, signal), {
        provider,
        host,
        signal,
        onRetry(retry) {
          if (retry) onRestart?.();
          onRetry?.(retry);
        },
      });
      const reply = await untilAborted(replying, signal).catch((error: unknown) => {
        signal.throwIfAborted();
        options.onFailure();
        throw requestFailure(error, provider, baseUrl, name);
      });
      model.loaded = true;
      const { usage } = reply;
      if (!usage) return reply;
      const cost = priceOf(usage);
      return cost === undefined ? reply : { ...reply, usage: { ...usage, cost } };
    },
  };
  return model;
}
