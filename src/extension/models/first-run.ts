import type { ModelOption } from '../../webview/protocol.ts';
import type { Models } from '../../core/models/models.ts';
import { DEFAULT_CLAUDE, kindOf } from '../../core/models/providers.ts';
import { suggestedModels } from './download.ts';
import { traitsOf } from './picker.ts';
import { localize, t } from '../../base/l10n/translate.ts';

const PER_PROVIDER = 3;

/**
 * Finds the models that a user who has none can get with one click. It sends no request to a hosted
 * API.
 */
export async function findModelOptions(models: Models): Promise<ModelOption[]> {
  const nearby = ['ollama', 'lmstudio', 'vscode'] as const;
  const providers = await Promise.all(
    nearby.map((provider) => models.list(provider, AbortSignal.timeout(5000))),
  );
  const found = providers.flatMap(({ provider, models, failure }): ModelOption[] => {
    const title = localize(kindOf(provider).title);
    if (provider === 'ollama' && !failure && models.length === 0) {
      return suggestedModels().map(({ id, detail }) => ({
        action: 'download',
        model: id,
        label: t('Download {id}', { id }),
        detail: `${title} · ${detail}`,
      }));
    }
    return models
      .toSorted((a, b) => Number(b.tools ?? 0) - Number(a.tools ?? 0))
      .slice(0, PER_PROVIDER)
      .map((model) => ({
        action: 'use',
        model: model.name,
        label: model.id,
        detail: [title, traitsOf({ ...model, images: false })].filter(Boolean).join(' · '),
      }));
  });
  const claude = {
    action: 'use',
    model: DEFAULT_CLAUDE,
    label: 'Claude',
    detail: t('Anthropic · with your key'),
  } as const;
  return (await models.hasKey('anthropic')) ? [...found, claude] : found;
}
