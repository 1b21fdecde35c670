import { UriTemplate } from '@modelcontextprotocol/client';

/** A variable of the query can be left out. */
export function blanksIn(template: string): { name: string; required: boolean }[] {
  const query = [...template.matchAll(/\{[?&]([^}]*)\}/g)].flatMap(([, names = '']) =>
    names.split(/\*?,|\*/),
  );
  return [...new Set(new UriTemplate(template).variableNames)].map((name) => ({
    name,
    required: !query.includes(name),
  }));
}

export function expanded(template: string, values: Record<string, string>): string {
  return new UriTemplate(template).expand(values);
}
