import { rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { EXTENSION, SHARED } from './scripts/bundles.ts';

const SECRET_RULES = '@secretlint/secretlint-rule-preset-recommend';

await rm('dist', { recursive: true, force: true });
await Promise.all([
  build(EXTENSION),
  // Where `require` finds it: see guard/formats.ts.
  build({
    ...SHARED,
    entryPoints: [SECRET_RULES],
    outfile: `dist/node_modules/${SECRET_RULES}/index.js`,
    platform: 'node',
    target: 'node22',
  }),
  build({
    ...SHARED,
    entryPoints: { main: 'src/webview/main.tsx', style: 'media/panel.css' },
    outdir: 'dist/webview',
    target: 'es2022',
    loader: { '.ttf': 'file' },
  }),
]);
