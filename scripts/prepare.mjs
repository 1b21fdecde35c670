// npm runs this before it packs the command line, also when it installs from a git URL.
// Plain JavaScript, because on a fresh clone nothing can run TypeScript yet.
import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const { npm_config_global, npm_config_location, npm_config_global_prefix = '' } = process.env;

// For `npm install --global <git URL>`, npm first runs `npm install` in a temporary clone, with
// `--global` still in effect. That links the clone into the place of the package, which is then
// unpacked through the link and deleted with the clone. So the link is made a folder again.
if ((npm_config_global || npm_config_location === 'global') && process.env._PACOTE_NO_PREPARE_) {
  const modules = process.platform === 'win32' ? 'node_modules' : 'lib/node_modules';
  const installed = path.join(npm_config_global_prefix, modules, 'rootbound');
  const isLink = fs.lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (isLink && fs.realpathSync(installed) === fs.realpathSync('.')) {
    fs.unlinkSync(installed);
    fs.mkdirSync(installed);
  }
}

// The outer command's options must not reach the npm that installs the build's own tools, and
// stdout is left to `npm pack`, which names the tarball there.
const OUTER = /^npm_config_(global|location|prefix|local_prefix|dry_run|json|omit|production)$/i;
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !OUTER.test(name)));
execSync('npm run -s build:cli', { env, stdio: ['ignore', 2, 2] });
