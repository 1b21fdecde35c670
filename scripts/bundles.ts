import type { BuildOptions } from 'esbuild';

export const SHARED: BuildOptions = {
  bundle: true,
  minify: true,
  sourcemap: true,
  logLevel: 'warning',
};

/** ES modules, because splitting is what keeps the SDKs out of activation. */
export const EXTENSION: BuildOptions = {
  ...SHARED,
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
};
