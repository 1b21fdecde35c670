// The environment on Windows, where the names of variables ignore case.
import { win32 } from 'node:path';

/** Windows' own variables. Without them programs are not found, and modules and networking fail. */
const SYSTEM =
  /^(PATH(EXT)?|SYSTEM(ROOT|DRIVE)|WINDIR|COMSPEC|TE?MP|OS|USER(NAME|PROFILE|(DNS)?DOMAIN)|COMPUTERNAME|HOME(DRIVE|PATH)?|(LOCAL)?APPDATA|ALLUSERSPROFILE|PUBLIC|PROGRAMDATA|(COMMON)?PROGRAM(FILES(\(\w+\))?|W6432)|PROCESSOR_\w+|NUMBER_OF_PROCESSORS)$/;

/** Installers and developers' prompts set these to a program's folders. Some end in a version or a processor. */
const INSTALLATION = [
  /^\w+_(HOME|ROOT|SDK)(_\w+|\(X86\))?$/,
  /^\w*(INSTALL|SDK)DIR$|^VS\d+COMNTOOLS$|^CUDA_PATH(_\w+)?$|^(INCLUDE|LIB|LIBPATH)$/,
  /^(GO(ROOT|PATH|BIN|MODCACHE)|VIRTUAL_ENV|CONDA_(PREFIX|EXE)|PYENV|NVM_SYMLINK|FNM_DIR)$/,
  /^(CHOCOLATEYINSTALL|SCOOP|NUGET_PACKAGES|PLAYWRIGHT_BROWSERS_PATH|ONEDRIVE\w*)$/,
];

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
      ([name, value]) =>
        SYSTEM.test(name) ||
        (INSTALLATION.some((names) => names.test(name)) &&
          win32.isAbsolute(value.replace(/^"/, ''))),
    ),
  );
}
