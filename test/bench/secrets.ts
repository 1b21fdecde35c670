// `npx tsx test/bench/secrets.ts <folder>`: lists what would be hidden in a repository, for a reader to judge.
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { withoutSecrets } from '../../src/core/secrets/entry-secrets.ts';
import { secretSpans } from '../../src/core/secrets/patterns.ts';
import { readPasted } from '../../src/mcp/config/parse-pasted.ts';
import { isSecretFile } from '../../src/base/secret-files.ts';
import { secrecyOf } from '../../src/base/secret-names.ts';
import { mergeSpans } from '../../src/base/spans.ts';

const folder = process.argv[2]!;
const total = { files: 0, megabytes: 0, seconds: 0, entries: 0 };
const report = (kind: string, file: string, text = '') =>
  console.log(`${kind}\t${file}\t${JSON.stringify(text).slice(0, 140)}`);

/** Each server in a README's JSON, as Add Server would store it. */
function reportEntries(file: string, markdown: string) {
  for (const [, block] of markdown.matchAll(/```jsonc?\n([^]*?)```/g)) {
    if (!/"(mcpServers|servers)"/.test(block!)) continue;
    try {
      for (const [name, written] of Object.entries(readPasted(block!).entries)) {
        const { entry } = withoutSecrets(name, written as object);
        const { env = {}, headers = {}, args = [] } = entry as Record<string, object | undefined>;
        total.entries++;
        for (const [key, value] of Object.entries({ ...env, ...headers, ...args }))
          report(
            String(value).includes('-secret-') ? 'moved' : 'kept',
            file,
            `${key}=${String(value)}`,
          );
      }
    } catch {
      // A README's JSON often has an ellipsis in it, which Add Server refuses too.
    }
  }
}

/** The `server.yaml` files of docker/mcp-registry say which of their variables are secrets. */
function reportNames(file: string, yaml: string) {
  const listed = (section: string, key: string) => {
    const [, lines = ''] =
      new RegExp(`^ {2}${section}:\\n((?: {2}[ -].*\\n)+)`, 'm').exec(yaml) ?? [];
    return [...lines.matchAll(new RegExp(`^[ -]+${key}: *["']?(\\w+)`, 'gm'))].map(
      ([, name]) => name!,
    );
  };
  for (const name of listed('secrets', 'env'))
    report(`listed secret: ${secrecyOf(name) ?? 'no'}`, file, name);
  for (const name of listed('env', 'name'))
    report(`listed plain: ${secrecyOf(name) ?? 'no'}`, file, name);
}

for (const found of fs.readdirSync(folder, { recursive: true, withFileTypes: true })) {
  const file = path.relative(folder, path.join(found.parentPath, found.name));
  if (!found.isFile() || file.split(path.sep).includes('.git')) continue;
  if (isSecretFile(file)) report('file', file);
  const bytes = fs.readFileSync(path.join(folder, file));
  if (!isUtf8(bytes) || isSecretFile(file)) continue;
  const text = bytes.toString();
  const began = performance.now();
  const spans = mergeSpans(secretSpans(text));
  total.seconds += (performance.now() - began) / 1000;
  total.files++;
  total.megabytes += bytes.length / 1e6;
  for (const [start, end] of spans)
    report(
      'text',
      file,
      `${text.slice(Math.max(0, start - 25), start)}«${text.slice(start, end)}»`,
    );
  if (/readme\.md$/i.test(file)) reportEntries(file, text);
  if (found.name === 'server.yaml') reportNames(file, text);
}
console.log(`total\t${JSON.stringify(total)}`);
