// Gives Node 20 the `JSON.rawJSON` that every supported editor has, without which long numbers would
// lose digits. Node 20's own version, behind a flag, garbles any output that holds Japanese.
import { randomUUID } from 'node:crypto';

type Reviver = (this: unknown, key: string, value: unknown, context?: object) => unknown;

export function polyfillRawJson(): void {
  if ('rawJSON' in JSON) return;
  const { parse, stringify } = JSON;
  const mark = randomUUID();
  const marked = new RegExp(`"${mark}([^"]+)"`, 'g');
  class Raw {
    constructor(readonly rawJSON: string) {}
    toJSON(): string {
      return mark + this.rawJSON;
    }
  }
  Object.assign(JSON, {
    rawJSON: (text: string) => Object.freeze(new Raw(text)),
    isRawJSON: (value: unknown) => value instanceof Raw,
    stringify(...given: Parameters<typeof stringify>): string | undefined {
      const json = stringify(...given) as string | undefined;
      return json?.includes(mark) ? json.replace(marked, '$1') : json;
    },
    parse(text: string, reviver?: Reviver): unknown {
      if (reviver?.length !== 3) return parse(text, reviver);
      parse(text);
      const quoted = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.e+-]*)/gi, (token, number) =>
        number ? `"${mark}${token}"` : token,
      );
      return parse(quoted, function (this: unknown, key, value: unknown) {
        const source =
          typeof value === 'string' && value.startsWith(mark) && value.slice(mark.length);
        return reviver.call(this, key, source ? Number(source) : value, { source });
      });
    },
  });
}
