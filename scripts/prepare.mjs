// npm runs this before it packs the command line, also when it installs from a git URL.
// Plain JavaScript, because on a fresh clone nothing can run TypeScript yet.
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

// The outer command's options must not reach the npm that installs the build's own tools, and
// stdout is left to `npm pack`, which names the tarball there.
const OUTER = /^npm_config_(global|location|prefix|local_prefix|dry_run|json|omit|production)$/i;
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OUTER.test(name)));
execSync('npm run -s build:cli', { env, stdio: ['ignore', 2, 2] });

// For `npm install --global <git URL>`, npm first runs `npm install` in a temporary clone, with
// `--global` still in effect. That puts a link to the clone in the place of the package and its
// ripgrep. The package would be unpacked through the link, and deleted with the clone.
const installed = path.join(
  process.env.npm_config_global_prefix ?? '',
  process.platform === 'win32' ? 'node_modules' : 'lib/node_modules',
  'rootbound',
);
const isLink = fs.lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
const isClone = process.env._PACOTE_NO_PREPARE_ && isLink && fs.existsSync(installed);
if (isClone && fs.realpathSync(installed) === fs.realpathSync('.')) {
  fs.unlinkSync(installed);
  fs.mkdirSync(installed);
  const scope = 'node_modules/@vscode';
  for (const name of fs.readdirSync(scope).filter((each) => each.startsWith('ripgrep')))
    fs.cpSync(path.join(scope, name), path.join(installed, scope, name), { recursive: true });
}
