// The files that the build puts beside the program. Every chunk of the bundle lies in that one folder.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { loadLanguage } from '../../core/language.ts';

export const PROGRAM_FOLDER = import.meta.dirname;

export function version(): string {
  const manifest = fs.readFileSync(path.join(PROGRAM_FOLDER, 'package.json'), 'utf8');
  return (JSON.parse(manifest) as { version: string }).version;
}

/** `setting` is `rootbound.language`. Windows has no variable for the locale, so there Intl is asked. */
export function useLanguage(setting: string): void {
  const { LC_ALL, LC_MESSAGES, LANG } = process.env;
  const locale =
    [LC_ALL, LC_MESSAGES, LANG].find(Boolean) ??
    (process.platform === 'win32' ? Intl.DateTimeFormat().resolvedOptions().locale : 'en');
  loadLanguage(setting, locale.replace('_', '-'), path.join(PROGRAM_FOLDER, 'l10n'));
}

/** ripgrep is an optional dependency. PATH is not searched, because it can lead into the workspace. */
export function findRipgrep(): string | undefined {
  const { platform, arch } = process;
  try {
    const wrapper = createRequire(import.meta.url).resolve('@vscode/ripgrep');
    const name = platform === 'win32' ? 'rg.exe' : 'rg';
    return createRequire(wrapper).resolve(`@vscode/ripgrep-${platform}-${arch}/bin/${name}`);
  } catch {
    return undefined;
  }
}
