// `npm run build:cli` builds the command line into one folder, which needs nothing beside it but Node.
import fs from 'node:fs/promises';
import path from 'node:path';
import { build } from 'esbuild';
import { BROKER, defineRequire, EXTENSION } from './bundles.ts';
import { noticesFor } from './notices.ts';
import { fail, ROOT } from './processes.ts';
import { buildRequiredModules } from './required-modules.ts';

export async function buildCli(folder: string): Promise<void> {
  await fs.rm(folder, { recursive: true, force: true });
  const results = await Promise.all([
    build({
      ...EXTENSION,
      entryPoints: {
        rootbound: 'src/cli/main.ts',
        'reader-thread': 'src/core/tools/files/reader-thread.ts',
      },
      outdir: folder,
      target: 'node20.19',
      plugins: [defineRequire],
    }),
    build({ ...BROKER, outfile: path.join(folder, 'broker.cjs') }),
    buildRequiredModules(path.join(folder, 'node_modules')),
  ]);
  const { version } = JSON.parse(await fs.readFile(path.join(ROOT, 'package.json'), 'utf8')) as {
    version: string;
  };
  await Promise.all([
    fs.cp(path.join(ROOT, 'l10n'), path.join(folder, 'l10n'), { recursive: true }),
    fs.writeFile(path.join(folder, 'package.json'), JSON.stringify({ type: 'module', version })),
    fs.writeFile(
      path.join(folder, 'THIRD-PARTY-NOTICES.txt'),
      noticesFor(results.flatMap(({ metafile }) => metafile ?? [])),
    ),
    fs.chmod(path.join(folder, 'rootbound.js'), 0o755),
  ]);
}

if (process.argv[1] === import.meta.filename) buildCli(path.join(ROOT, 'dist/cli')).catch(fail);
