// Installs the npm dependencies when they are missing or older than the lock file.
// Plain JavaScript, because on a fresh clone nothing can run TypeScript yet.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const stamp = 'node_modules/.lock-digest';
const digest = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex');

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== digest) {
  console.log('> Installing npm dependencies');
  execSync('npm ci --ignore-scripts --include=dev --loglevel=error', { stdio: 'inherit' });
  writeFileSync(stamp, digest);
}
