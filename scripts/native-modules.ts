// Copies koffi's native modules for Linux into the package. npm installs only the one for the system
// that it runs on, but one package has to serve every system.
import { execSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './processes.ts';

const ARCHITECTURES = ['x64', 'arm64'];

export function copyNativeModules(destination: string): void {
  for (const architecture of ARCHITECTURES) {
    const name = `@koromix/koffi-linux-${architecture}`;
    const installed = path.join(ROOT, 'node_modules', name);
    const source = existsSync(installed) ? installed : fetchPackage(name);
    for (const file of ['index.js', `linux_${architecture}/koffi.node`])
      cpSync(path.join(source, file), path.join(destination, name, file));
  }
}

/** The package gets a project of its own, whose lock file holds the same checksum as this project's. */
function fetchPackage(name: string): string {
  const key = `node_modules/${name}`;
  const lock = JSON.parse(readFileSync(path.join(ROOT, 'package-lock.json'), 'utf8')) as {
    packages: Record<string, { version: string; integrity: string } | undefined>;
  };
  const { version = '', integrity } = lock.packages[key] ?? {};
  const project = path.join(ROOT, '.tools', `${path.basename(name)}-${version}`);
  if (!existsSync(path.join(project, 'node_modules/.package-lock.json'))) {
    const manifest = { dependencies: { [name]: version } };
    const packages = { '': manifest, [key]: { version, integrity } };
    mkdirSync(project, { recursive: true });
    writeFileSync(path.join(project, 'package.json'), JSON.stringify(manifest));
    writeFileSync(
      path.join(project, 'package-lock.json'),
      JSON.stringify({ lockfileVersion: 3, packages }),
    );
    execSync('npm ci --force --ignore-scripts --loglevel=error', { cwd: project });
  }
  return path.join(project, key);
}
