// Has PowerShell run a command line as a POSIX shell would: with all of its output, as plain UTF-8,
// and with the exit code of its last statement.
import { WordedError } from '../../../base/errors/errors.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { memoize } from '../../../base/memoize.ts';
import type { Machine } from '../../../sandbox/machine.ts';
import type { Command } from '../../../sandbox/process/command.ts';
import { findOnWindows } from '../../../sandbox/process/spawn-windows.ts';
import { systemProgram } from '../../../sandbox/windows/system.ts';

/** Windows allows 32,767 characters, of which the program's path and its options take some. */
const MAX_COMMAND_LINE = 32_000;

/** The default policy blocks every script, and `npm` is one. This lifts it for the one process. */
const OPTIONS = ['-NoProfile', '-NonInteractive', '-ExecutionPolicy', 'Bypass'];

/** The `try` is for constrained language mode, which allows no call into .NET. */
const BEFORE = [
  "$ProgressPreference = 'SilentlyContinue'",
  'try { $OutputEncoding = [Text.UTF8Encoding]::new($false); [Console]::OutputEncoding = $OutputEncoding } catch {}',
  '$rootboundOk = $true',
];

const AFTER = [
  'if (-not ($? -and $rootboundOk)) {',
  // With `2>&1`, version 5.1 takes any line on a program's stderr for a failure.
  "  $rootboundCode = if ($LASTEXITCODE) { $LASTEXITCODE } elseif ($Error[0].FullyQualifiedErrorId -like 'NativeCommandError*') { 0 } else { 1 }",
  // `exit` would drop a table that is still being laid out.
  '  try { $Host.SetShouldExit($rootboundCode) } catch { exit $rootboundCode }',
  '}',
];

/** The answer is kept, because the system prompt names the shell and must not change. */
const findVersion7 = memoize(({ env, home }: Machine) => ({
  program: findOnWindows({ command: 'pwsh.exe', cwd: home, env }),
}));

export function powerShellName(machine: Machine): string {
  return findVersion7(machine).program ? 'PowerShell 7' : 'PowerShell 5.1 (use ; for &&)';
}

export function powerShell(script: string, machine: Machine): Pick<Command, 'command' | 'args'> {
  // The script is parsed apart from the rest, so that a syntax error is printed, with its own line
  // number. PowerShell also ends a string at a typographic quote.
  const quoted = `${script}\n\n$rootboundOk = $?`.replace(/['\u2018-\u201b]/g, '$&$&');
  const text = [...BEFORE, `Invoke-Expression '${quoted}'`, ...AFTER].join('\n');
  if (text.replace(/\\*"/g, '$&$&').length > MAX_COMMAND_LINE)
    throw new WordedError(
      phrase('it is too long for Windows. Write it to a .ps1 file, and run that.'),
    );
  const command =
    findVersion7(machine).program ??
    systemProgram('WindowsPowerShell/v1.0/powershell.exe', machine.env);
  // With -EncodedCommand, version 5.1 would write its errors as XML.
  return { command, args: [...OPTIONS, '-Command', text] };
}
