// The packages that the bundles load at run time, in a folder where `require` finds them.
import { cp } from 'node:fs/promises';
import path from 'node:path';
import { build, type BuildResult } from 'esbuild';
import { SHARED } from './bundles.ts';
import { copyNativeModules } from './native-modules.ts';
import { ROOT } from './processes.ts';

/** See core/secrets/secretlint.ts and core/tools/documents/pdf/text.ts. */
const SECRET_RULES = '@secretlint/secretlint-rule-preset-recommend';
const CHARACTER_MAPS = 'pdfjs-dist/cmaps';

export async function buildRequiredModules(folder: string): Promise<BuildResult> {
  copyNativeModules(folder);
  await cp(path.join(ROOT, 'node_modules', CHARACTER_MAPS), path.join(folder, CHARACTER_MAPS), {
    recursive: true,
  });
  return build({
    ...SHARED,
    entryPoints: [SECRET_RULES],
    outfile: path.join(folder, SECRET_RULES, 'index.js'),
    platform: 'node',
    target: 'node20',
  });
}
