import fs from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { BuildOptions, Plugin } from 'esbuild';

export const SHARED: BuildOptions = {
  bundle: true,
  minify: true,
  sourcemap: true,
  metafile: true,
  logLevel: 'warning',
};

/** Gives zod/mini a core of its own. A shared one would bring to activation all that the SDKs use of it. */
const separateZod: Plugin = {
  name: 'separate-zod',
  setup(build) {
    const namespace = 'mini';
    build.onResolve(
      { filter: /^zod\/(mini|v4\/locales\/en\.js)$/ },
      ({ path: name, resolveDir }) =>
        resolveDir.includes('node_modules')
          ? undefined
          : { namespace, path: fileURLToPath(import.meta.resolve(name)) },
    );
    build.onResolve({ filter: /^\./, namespace }, ({ path: name, importer }) => ({
      namespace,
      sideEffects: false,
      path: path.join(importer, '..', name),
    }));
    build.onLoad({ filter: /./, namespace }, async ({ path: file }) => ({
      contents: await fs.readFile(file),
    }));
  },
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
  plugins: [separateZod],
  external: ['vscode'],
  // The CommonJS build of jsonc-parser hides its imports from bundlers.
  mainFields: ['module', 'main'],
  // Bundled CommonJS packages still require Node's own modules.
  banner: {
    js: `import { createRequire as $require } from 'node:module'; const require = $require(import.meta.url);`,
  },
};
