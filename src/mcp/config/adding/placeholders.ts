// A README puts a placeholder, such as `<YOUR_TEAM_ID>`, where the reader's own value goes.
import { secrecyOf } from '../../../base/secret-names.ts';
import { mapTexts } from '../launch-secrets.ts';

const IN_BRACKETS = /<([\w -]*[Yy]our[\w -]*|[A-Z][A-Z\d]*(?:[_ -][A-Z\d]+)+)>/g;

/** Whether the value of a secret is only a README's stand-in for one. */
export function isPlaceholder(secret: string): boolean {
  return /<.*>|your[-_ ]|(?<![a-z\d])xxx|x{6}|[-_ ]here$|^\.{3}$/i.test(secret);
}

/** Turns each placeholder in angle brackets into an input, so that the user is asked for it. */
export function withPlaceholdersAsked(entry: object): {
  entry: object;
  inputs: { id: string; password: boolean }[];
} {
  const ids = new Set<string>();
  const asked = mapTexts(entry, (text) =>
    text.replace(IN_BRACKETS, (_, words: string) => {
      const id = words.trim().replaceAll(' ', '-');
      ids.add(id);
      return `\${input:${id}}`;
    }),
  );
  const inputs = [...ids].map((id) => ({
    id,
    password: /^(secret|likely)$/.test(secrecyOf(id) ?? ''),
  }));
  return { entry: asked, inputs };
}
