import { cp, rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { BROKER, EXTENSION, MAIN, SHARED } from './scripts/bundles.ts';
import { extensionPage } from './scripts/extension-page.ts';
import { CATALOGS, compareCatalog, markedTexts } from './scripts/l10n.ts';
import { copyNativeModules } from './scripts/native-modules.ts';
import { noticesFor } from './scripts/notices.ts';

const SECRET_RULES = '@secretlint/secretlint-rule-preset-recommend';
const CHARACTER_MAPS = 'node_modules/pdfjs-dist/cmaps';

const marked = markedTexts();
for (const by of Object.keys(CATALOGS)) {
  const { missing } = compareCatalog(by, marked);
  if (missing.length > 0) throw new Error(`${CATALOGS[by]} lacks:\n${missing.join('\n')}`);
}

await rm('dist', { recursive: true, force: true });
const results = await Promise.all([
  build(MAIN),
  build(EXTENSION),
  build(BROKER),
  // Where `require` finds it: see core/secrets/secretlint.ts.
  build({
    ...SHARED,
    entryPoints: [SECRET_RULES],
    outfile: `dist/node_modules/${SECRET_RULES}/index.js`,
    platform: 'node',
    target: 'node22',
  }),
  build({
    ...SHARED,
    entryPoints: {
      main: 'src/webview/main.tsx',
      frame: 'src/webview/frame.ts',
      style: 'media/panel.css',
    },
    outdir: 'dist/webview',
    target: 'es2022',
    loader: { '.ttf': 'file' },
  }),
]);
copyNativeModules('dist/node_modules');
// Where `require` finds them: see tools/documents/pdf/text.ts.
await cp(CHARACTER_MAPS, `dist/${CHARACTER_MAPS}`, { recursive: true });
await writeFile(
  'dist/THIRD-PARTY-NOTICES.txt',
  noticesFor(results.map(({ metafile }) => metafile)),
);
await writeFile('dist/README.md', extensionPage('.'));
