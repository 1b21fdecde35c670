import fs from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { BuildOptions, OnResolveResult, Plugin } from 'esbuild';

export const SHARED: BuildOptions = {
  bundle: true,
  minify: true,
  // The package has no source maps, so only a build for the debugger links to them.
  sourcemap: process.argv.includes('--debug'),
  metafile: true,
  logLevel: 'warning',
};

/**
 * Gives the code that loads at activation its own copies of zod and jsonc-parser. A shared copy
 * would bring along all that the lazily loaded code uses of them.
 */
const separateCopies: Plugin = {
  name: 'separate-copies',
  setup(build) {
    const namespace = 'activation';
    const copyOf = (name: string): OnResolveResult => ({
      namespace,
      path: fileURLToPath(import.meta.resolve(name)),
    });
    build.onResolve(
      { filter: /^zod\/(mini|v4\/locales\/en\.js)$/ },
      ({ path: name, resolveDir }) =>
        resolveDir.includes('node_modules') ? undefined : copyOf(name),
    );
    build.onResolve({ filter: /^jsonc-parser$/ }, ({ importer }) =>
      importer.endsWith('config-file.ts') ? copyOf('jsonc-parser/lib/esm/main.js') : undefined,
    );
    build.onResolve({ filter: /^\./, namespace }, ({ path: name, importer }) => ({
      namespace,
      sideEffects: false,
      path: path.join(importer, '..', name.replace(/(\.js)?$/, '.js')),
    }));
    // zod/mini reaches one helper through `core.util`, which would keep all the others in the bundle.
    // jsonc-parser fills its enums in calls, which esbuild keeps although nothing reads them.
    // zod's messages have names for some thirty string formats, of which no schema here uses one.
    build.onLoad({ filter: /./, namespace }, async ({ path: file }) => ({
      contents: (await fs.readFile(file, 'utf8'))
        .replace('core.util.constantCatch', 'util.constantCatch')
        .replace(/(?<=const FormatDictionary = \{)[^{}]*(?=\})/, '')
        .replace(/^export var (ScanError|SyntaxKind|ParseErrorCode);[^]*?^\}\).*/gm, ''),
    }));
  },
};

/** Some editors, such as Cursor, give the `vscode` module to `require` and not to `import`. */
const requireVscode: Plugin = {
  name: 'require-vscode',
  setup(build) {
    const namespace = 'editor';
    build.onResolve({ filter: /^vscode$/ }, ({ path: name, kind }) =>
      kind === 'require-call' ? { path: name, external: true } : { path: name, namespace },
    );
    build.onLoad({ filter: /./, namespace }, () => ({
      contents: "module.exports = require('vscode');",
    }));
  },
};

/**
 * Bundled CommonJS packages still require Node's own modules, through one helper of esbuild's. Only
 * that helper's chunk gets a `require`, because a banner would add it to every chunk.
 */
export const defineRequire: Plugin = {
  name: 'define-require',
  setup(build) {
    const definition = `import { createRequire as $require } from 'node:module'; const require = $require(import.meta.url);`;
    build.onEnd(async ({ metafile, outputFiles }) => {
      const written = outputFiles ? [] : Object.keys(metafile?.outputs ?? {});
      for (const output of written.filter((file) => !file.endsWith('.map'))) {
        const file = path.resolve(build.initialOptions.absWorkingDir ?? '', output);
        const code = await fs.readFile(file, 'utf8');
        if (/\btypeof require\b/.test(code)) await fs.writeFile(file, definition + code);
      }
    });
  },
};

export const MAIN: BuildOptions = {
  ...SHARED,
  entryPoints: ['src/extension/main.ts'],
  outfile: 'dist/extension/main.cjs',
  platform: 'node',
  target: 'node22',
  plugins: [
    {
      name: 'load-activate',
      setup: (build) =>
        build.onResolve({ filter: /activate\.ts$/ }, () => ({
          path: './activate.js',
          external: true,
        })),
    },
  ],
};

/** ES modules, because splitting is what keeps the SDKs out of activation. */
export const EXTENSION: BuildOptions = {
  ...SHARED,
  entryPoints: {
    activate: 'src/extension/activate.ts',
    'reader-thread': 'src/core/tools/files/reader-thread.ts',
  },
  outdir: 'dist/extension',
  platform: 'node',
  target: 'node22',
  format: 'esm',
  splitting: true,
  // Chunks import each other hundreds of times, so their names count towards what activation loads.
  chunkNames: '[hash]',
  plugins: [separateCopies, requireVscode, defineRequire],
  // The CommonJS build of jsonc-parser hides its imports from bundlers.
  mainFields: ['module', 'main'],
};

/**
 * Every start of a sandbox waits for the broker to load. Without this, esbuild would copy all the
 * properties of `fs` and `path` for each file that imports them, and `crypto` would load before its first use.
 */
const lightBuiltIns: Plugin = {
  name: 'light-built-ins',
  setup(build) {
    const namespace = 'built-in';
    const lazily = (name: string): string =>
      `export const ${name} = (...args) => require('crypto').${name}(...args);`;
    build.onResolve({ filter: /^node:(fs|path|crypto)$/ }, ({ path: name, kind }) =>
      kind === 'import-statement' ? { path: name.slice('node:'.length), namespace } : undefined,
    );
    build.onLoad({ filter: /./, namespace }, ({ path: name }) => ({
      contents:
        name === 'crypto'
          ? ['createHash', 'hash', 'randomUUID'].map(lazily).join('')
          : `export default require('${name}'); export * from '${name}';`,
    }));
  },
};

/** The broker is a process of its own, and starts with every sandbox, so it is one small file. */
export const BROKER: BuildOptions = {
  ...SHARED,
  entryPoints: ['src/sandbox/broker/main.ts'],
  outfile: 'dist/extension/broker.cjs',
  platform: 'node',
  target: 'node20',
  plugins: [lightBuiltIns],
  // These are koffi's native modules, one for each system.
  external: ['@koromix/*'],
  // Its ES module needs `import.meta`, which a CommonJS bundle lacks.
  alias: { koffi: './node_modules/koffi/index.cjs' },
};
