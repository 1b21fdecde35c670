import { rm } from 'node:fs/promises';
import { build } from 'esbuild';

const shared = { bundle: true, minify: true, sourcemap: true, logLevel: 'warning' };

const SECRET_RULES = '@secretlint/secretlint-rule-preset-recommend';

await rm('dist', { recursive: true, force: true });

await Promise.all([
  // ES modules, because splitting is what keeps the SDKs out of activation.
  build({
    ...shared,
    entryPoints: ['src/extension/activate.ts'],
    outdir: 'dist/extension',
    platform: 'node',
    target: 'node22',
    format: 'esm',
    splitting: true,
    external: ['vscode'],
    // The CommonJS build of jsonc-parser hides its imports from bundlers.
    mainFields: ['module', 'main'],
    // Bundled CommonJS packages still require Node's own modules.
    banner: {
      js: `import { createRequire as $require } from 'node:module'; const require = $require(import.meta.url);`,
    },
  }),
  // Where `require` finds it: see guard/formats.ts.
  build({
    ...shared,
    entryPoints: [SECRET_RULES],
    outfile: `dist/node_modules/${SECRET_RULES}/index.js`,
    platform: 'node',
    target: 'node22',
  }),
  build({
    ...shared,
    entryPoints: { main: 'src/webview/main.tsx', style: 'media/panel.css' },
    outdir: 'dist/webview',
    target: 'es2022',
    loader: { '.ttf': 'file' },
  }),
]);
