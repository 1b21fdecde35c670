import { t } from '../../base/l10n/translate.ts';
import { mapTexts, type Texts } from './launch-secrets.ts';

/** Describes an input by the variables, headers and options that an entry uses it for. */
export function describeInput(entry: Texts, id: string): string {
  const names = new Set<string>();
  mapTexts(entry, (text, name) => {
    const at = text.indexOf(`\${input:${id}}`);
    // In an address or a connection string, the name comes just before the value.
    const inner = /([\w.-]+)=$/.exec(text.slice(0, Math.max(at, 0)))?.[1];
    if (at >= 0 && (inner ?? name)) names.add(inner ?? name);
    return text;
  });
  return t('The value of {name}', { name: [...names].join(', ') || id });
}
