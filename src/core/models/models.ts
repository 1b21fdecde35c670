import { untilAborted } from '../../base/abort.ts';
import { SECRET_HEADER } from '../../base/secret-names.ts';
import { Failure } from '../chat/failure.ts';
import { DescriptionCache } from './description-cache.ts';
import type { FailureContext } from './failures.ts';
import type { Abilities, Description, Endpoint, Model, Provider } from './model.ts';
import type { Watchers } from './open-model.ts';
import { overrideFor, type Override } from './overrides.ts';
import { addressOf, ENDPOINTS, keySlot, kindOf, providerOf, PROVIDERS } from './providers.ts';
import type { EndpointName, ProviderName } from './providers.ts';
import { asClause, phrase, type Words } from '../../base/l10n/phrase.ts';

/** What opening a model needs from a front end. */
export interface ModelHost {
  /** `models` and `headers` are as the user wrote them. */
  settings(): { baseUrlOf: (provider: EndpointName) => string; models: unknown; headers: unknown };
  vault: { get(slot: string): PromiseLike<string | undefined> };
  system: { env: Readonly<Record<string, string | undefined>> };
  fetch: typeof fetch;
  editorModels(): Promise<Provider>;
  /**
   * Called with each key before it is sent, so that it can be redacted from an error that quotes
   * it.
   */
  onKey?(key: string): void;
}

/** The models that one provider offers, or the failure that kept them from being listed. */
export interface ProviderModels {
  provider: ProviderName;
  models: (Description & { name: string })[];
  failure?: Failure;
}

/** Every model of every provider, by `<provider>/<model id>`. */
export class Models {
  private readonly abilities = new Map<string, Abilities>();
  private readonly descriptions = new DescriptionCache();

  constructor(private readonly modelHost: ModelHost) {}

  async open(name: string, signal: AbortSignal, watchers: Watchers = {}): Promise<Model> {
    if (!name) throw new Failure(phrase('No model is chosen yet. Choose one to go on.'), 'model');
    const provider = providerOf(name);
    const id = name.slice(name.indexOf('/') + 1).trim();
    if (!provider || !id) {
      const form = phrase('<provider>/<model id>, with one of {names}', {
        names: PROVIDERS.join(', '),
      });
      throw new Failure(
        phrase('"{name}" is not a model. rootbound.model is {advice}.', { name, advice: form }),
        'model',
      );
    }
    const { openModel } = await import('./open-model.ts');
    return openModel(
      {
        ...watchers,
        name,
        provider,
        id,
        override: this.override(name),
        failureContext: this.failureContext(provider, name),
        fetch: this.modelHost.fetch,
        connect: (fetcher) => this.connect(provider, fetcher),
        knownAbilities: this.abilities,
        baseUrl: provider === 'vscode' ? undefined : this.modelHost.settings().baseUrlOf(provider),
        // A local server may have been started again with another model or window.
        onFailure: () => this.descriptions.clear(),
      },
      signal,
    );
  }

  /** Lists a provider's models, and never rejects. A hosted API is not contacted without a key. */
  async list(provider: ProviderName, signal: AbortSignal): Promise<ProviderModels> {
    this.descriptions.clear();
    try {
      const listed = await untilAborted((await this.connect(provider)).list(signal), signal);
      const models = listed.map((model) => {
        const name = `${provider}/${model.id}`;
        const {
          window = model.window,
          tools = model.tools,
          images = model.images,
        } = this.override(name);
        return { ...model, name, window, tools, images };
      });
      return { provider, models };
    } catch (error) {
      const { requestFailure } = await import('./failures.ts');
      const failure =
        error instanceof Failure
          ? error
          : requestFailure(error, this.failureContext(provider, phrase('its list of models')));
      return { provider, models: [], failure };
    }
  }

  /** Downloads a model into Ollama. */
  async pull(
    id: string,
    onProgress: (done: number, total: number) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const { pull } = await import('./ollama/provider.ts');
    const { rootMessage } = await import('./request-error.ts');
    await pull(await this.endpoint('ollama'), id, onProgress, signal).catch((error: unknown) => {
      const advice = phrase("Check its name, and Ollama's connection to the internet.");
      throw new Failure(
        phrase('Cannot download {id}: {cause}. {advice}', {
          id,
          cause: asClause(rootMessage(error)),
          advice,
        }),
      );
    });
  }

  hasKey(provider: EndpointName): Promise<boolean> {
    return this.keyOf(provider).then(Boolean, () => false);
  }

  override(name: string): Override {
    return overrideFor(name, this.modelHost.settings().models);
  }

  private async keyOf(provider: EndpointName): Promise<string | undefined> {
    const { modelHost } = this;
    const { origin } = addressOf(modelHost.settings().baseUrlOf(provider));
    const fallback =
      provider === 'anthropic' ? modelHost.system.env.ANTHROPIC_API_KEY?.trim() : undefined;
    return (await modelHost.vault.get(keySlot(origin))) ?? (fallback || undefined);
  }

  private async endpoint(provider: EndpointName, fetch = this.modelHost.fetch): Promise<Endpoint> {
    const { modelHost } = this;
    const address = addressOf(modelHost.settings().baseUrlOf(provider));
    const key = await this.keyOf(provider);
    const { ownHeaders, usualHeaders, withQuery } = await import('./endpoint.ts');
    const own = ownHeaders(modelHost.settings().headers, address, key, modelHost.system.env);
    const secrets = Object.entries(own).filter(([name]) => SECRET_HEADER.test(name));
    if (!key && secrets.length === 0 && address.origin === kindOf(provider).hosted)
      throw new Failure(phrase('{host} needs an API key.', { host: address.host }), 'key');
    for (const secret of [key, ...secrets.map(([, value]) => value.replace(/^\w+ /, ''))])
      if (secret) modelHost.onKey?.(secret);
    const headers = { ...usualHeaders(address, key), ...own };
    return {
      baseUrl: address.href.replace(/\/*([?#].*)?$/, ''),
      headers,
      fetch: withQuery(fetch, address),
      remember: (what, load) =>
        this.descriptions.remember(JSON.stringify([address, headers, what]), load),
    };
  }

  private async connect(provider: ProviderName, fetch?: Endpoint['fetch']): Promise<Provider> {
    if (provider === 'vscode') return this.modelHost.editorModels();
    return ENDPOINTS[provider].connect(await this.endpoint(provider, fetch));
  }

  private failureContext(provider: ProviderName, model: Words): FailureContext {
    const { title, hosted, ifDown, ifMissing } = kindOf(provider);
    const address =
      provider !== 'vscode' && addressOf(this.modelHost.settings().baseUrlOf(provider)).host;
    return {
      host: address
        ? hosted
          ? address
          : phrase('{title} at {address}', { title, address })
        : phrase("the editor's model"),
      model,
      ifDown: ifDown ?? phrase('Check the address, and that the server is running.'),
      ifMissing: ifMissing ?? phrase('Check the address, or choose another model.'),
    };
  }
}
