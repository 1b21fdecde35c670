// Prepares the extensions of a code-server profile, so that an editor starts sooner.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { installPackage } from '../../../scripts/code-server.ts';
import type { Command } from '../../../scripts/processes.ts';
import { scratch } from '../scratch.ts';

/** These cost time at each start, or whenever a file in their language is opened. */
const COSTLY =
  /^((typescript|markdown|html|css)-language-features|ms-vscode\..*|debug-.*|emmet|extension-editing|github|merge-conflict|npm)$/;

/** For each package, a profile that it was installed in and that no editor uses. */
const templates = new Map<string, string>();

/** Installs a package once in this process, and gives the profile a copy of its own. */
export async function copyInstalled(
  command: Command,
  vsix: string,
  { profile, env }: Parameters<typeof installPackage>[2],
) {
  if (!templates.has(vsix)) {
    const template = fs.mkdtempSync(path.join(os.tmpdir(), 'rb-'));
    process.once('exit', () => fs.rmSync(template, { recursive: true, force: true }));
    await installPackage(command, vsix, { profile: template, env });
    templates.set(vsix, template);
  }
  fs.cpSync(path.join(templates.get(vsix)!, 'extensions'), path.join(profile, 'extensions'), {
    recursive: true,
  });
}

/** Returns the flags that leave out the editor's own costly extensions. */
export function withoutCostlyBuiltIns([, entry]: Command) {
  const [all, kept] = [path.resolve(entry!, '../../../lib/vscode/extensions'), scratch()];
  for (const name of fs.readdirSync(all).filter((each) => !COSTLY.test(each)))
    fs.symlinkSync(path.join(all, name), path.join(kept, name));
  return ['--builtin-extensions-dir', kept];
}
