// The environment on Windows, where the names of variables ignore case.
import { win32 } from 'node:path';

/** Windows' own variables. Without them programs are not found, and modules and networking fail. */
const SYSTEM =
  /^(PATH(EXT)?|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|TE?MP|OS|USER(NAME|PROFILE|DOMAIN)|COMPUTERNAME|HOME(DRIVE|PATH)?|(LOCAL)?APPDATA|ALLUSERSPROFILE|PUBLIC|PROGRAMDATA|(COMMON)?PROGRAM(FILES(\(\w+\))?|W6432)|PROCESSOR_\w+|NUMBER_OF_PROCESSORS)$/;

/** Installers set these to a program's folder, and a developer's prompt sets the last three. */
const INSTALLATION =
  /^(\w+_(HOME|ROOT)|GO(ROOT|PATH)|VIRTUAL_ENV|CONDA_PREFIX|CHOCOLATEYINSTALL|\w+INSTALLDIR|INCLUDE|LIB(PATH)?)$/;

/** Of two spellings of one name, the later one counts. */
export function withUpperCaseNames(env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value === undefined ? [] : [[name.toUpperCase(), value]],
    ),
  );
}

/** Returns what every program on Windows inherits. An installation's variable has to hold a path. */
export function windowsVariables(from: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(
    Object.entries(withUpperCaseNames(from)).filter(
      ([name, value]) => SYSTEM.test(name) || (INSTALLATION.test(name) && win32.isAbsolute(value)),
    ),
  );
}
