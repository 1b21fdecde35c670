// The tests start these programs hundreds of times, and a bundle starts far sooner than its source.
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { build } from 'esbuild';
import { BROKER, defineRequire, EXTENSION } from '../../../scripts/bundles.ts';
import { ROOT } from '../../../scripts/processes.ts';

const SOURCES = {
  basics: 'examples/servers/basics.ts',
  analysis: 'examples/servers/analysis.ts',
  weather: 'examples/servers/weather.ts',
  rogue: 'test/support/servers/rogue.ts',
  holder: 'test/support/servers/holder.ts',
  serve: 'test/support/servers/serve.ts',
  'bare-stdio': 'test/support/servers/bare-stdio.ts',
  'conformance-client': 'test/conformance/client.ts',
};
const FOLDER = path.join(ROOT, '.tools/test-servers');

export type Bundled = keyof typeof SOURCES;

export function bundleOf(name: Bundled) {
  return path.join(FOLDER, `${name}.mjs`);
}

export async function bundleServers() {
  await rm(FOLDER, { recursive: true, force: true });
  await build({ ...BROKER, absWorkingDir: ROOT, outfile: path.join(FOLDER, 'broker.cjs') });
  await build({
    entryPoints: SOURCES,
    absWorkingDir: ROOT,
    outdir: FOLDER,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    platform: 'node',
    format: 'esm',
    splitting: true,
    mainFields: EXTENSION.mainFields,
    metafile: true,
    plugins: [defineRequire],
  });
}
