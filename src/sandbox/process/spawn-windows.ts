// How a launch has to differ on Windows.
import { win32 } from 'node:path';
import { WordedError } from '../../base/errors/errors.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { statOf } from '../../base/real-paths.ts';
import { withUpperCaseNames } from '../windows/variables.ts';
import type { Command } from './command.ts';

export const DEFAULT_PATHEXT = '.COM;.EXE;.BAT;.CMD';

/** An app from the Microsoft Store is a link on PATH that can be run, but not followed. */
const isProgram = (file: string): boolean => statOf(file)?.isDirectory() === false;

/**
 * Returns the file that a command runs. A bare name is looked for on PATH only. Windows would look
 * in the working directory first, where a repository could have put an `npx.cmd` of its own.
 */
export function findOnWindows(
  { command, cwd, env: given }: Pick<Command, 'command' | 'cwd'> & { env: NodeJS.ProcessEnv },
  exists = isProgram,
): string | undefined {
  const { PATH = '', PATHEXT = DEFAULT_PATHEXT } = withUpperCaseNames(given);
  // Beside npx.cmd lies a script for other shells that is called just npx.
  const suffixes = [...(win32.extname(command) ? [''] : []), ...PATHEXT.split(';').filter(Boolean)];
  const folders = /[\\/]/.test(command)
    ? [cwd]
    : PATH.split(';')
        .map((folder) => folder.replaceAll('"', ''))
        .filter((folder) => win32.isAbsolute(folder));
  return folders
    .flatMap((folder) => suffixes.map((suffix) => win32.resolve(folder, command + suffix)))
    .find((file) => exists(file));
}

/** Returns undefined if the command's program is not found. */
export function forWindows(launch: Command, exists = isProgram): Command | undefined {
  const command = findOnWindows(launch, exists);
  if (!command) return undefined;
  // cmd.exe would start in C:\Windows instead, and a server that is given `.` would then serve that.
  const relative = launch.args.find((arg) => /^\.\.?([\\/]|$)/.test(arg));
  if (relative && launch.cwd.startsWith('\\\\') && /(\.cmd|\.bat|\\cmd\.exe)$/i.test(command))
    throw new WordedError(
      phrase(
        '{command} cannot start in the network folder {cwd}, so "{path}" would mean another folder. Give that path in full.',
        { command: launch.command, cwd: launch.cwd, path: relative },
      ),
    );
  if (/\.(cmd|bat)$/i.test(command) && isAlteredByCmd(command, launch.args))
    throw new WordedError(
      phrase(
        '{command} is a batch file, which would misread a line break in an argument, or one of & | < > ^ after a quotation mark. Run the program that it starts, or put that value in "env".',
        { command: launch.command },
      ),
    );
  // Of two spellings of a variable's name, Node would keep the one that sorts first.
  const env = withUpperCaseNames(launch.env);
  // This variable keeps the working directory out of the search for the program's own children too.
  env.NODEFAULTCURRENTDIRECTORYINEXEPATH = '1';
  return { ...launch, command, env };
}

/**
 * cmd.exe stops at a line break. It also reads the arguments again when a batch file passes them on, and
 * then takes an argument's own quotation mark for the end of the quotes, and an `&` for a second command.
 */
function isAlteredByCmd(command: string, args: readonly string[]): boolean {
  const line = args.map((arg) => `"${arg}"`).join(' ');
  // For the launchers of a project's packages, cross-spawn escapes twice.
  const isEscaped = /node_modules\\\.bin\\[^\\]+\.cmd$/i.test(command);
  return /[\r\n]/.test(line) || (!isEscaped && /[&|<>^]/.test(line.replace(/"[^"]*"?/g, '')));
}
