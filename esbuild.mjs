import { rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { BROKER, EXTENSION, MAIN, SHARED } from './scripts/bundles.ts';
import { extensionPage } from './scripts/extension-page.ts';
import { CATALOGS, compareCatalog, markedTexts } from './scripts/l10n.ts';
import { noticesFor } from './scripts/notices.ts';
import { buildRequiredModules } from './scripts/required-modules.ts';

const marked = markedTexts();
for (const by of Object.keys(CATALOGS)) {
  const { missing } = compareCatalog(by, marked);
  if (missing.length > 0) throw new Error(`${CATALOGS[by]} lacks:\n${missing.join('\n')}`);
}

// The command line in dist/cli has a build of its own.
for (const folder of ['extension', 'webview', 'node_modules'])
  await rm(`dist/${folder}`, { recursive: true, force: true });
const results = await Promise.all([
  build(MAIN),
  build(EXTENSION),
  build(BROKER),
  buildRequiredModules('dist/node_modules'),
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
await writeFile(
  'dist/THIRD-PARTY-NOTICES.txt',
  noticesFor(results.map(({ metafile }) => metafile)),
);
await writeFile('dist/README.md', extensionPage('.'));
