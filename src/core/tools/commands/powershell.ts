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

/**
 * `$?` stays true after an error in a block, as in `dir | % { del $_ }`, so this looks at where the
 * last error arose.
 */
const FIND_NESTED_ERROR = [
  '$rootboundAt = $Error[0].InvocationInfo',
  'try { if ($rootboundAt.Line -and -not $rootboundAt.ScriptName -and $yourCommand.Contains($rootboundAt.Line.Trim())) {',
  '  $rootboundLast = [ScriptBlock]::Create($yourCommand).Ast.EndBlock.Statements[-2].Extent',
  '  $rootboundBelow = $rootboundAt.ScriptLineNumber - $rootboundLast.StartLineNumber',
  '  if ($rootboundBelow -gt 0 -or ($rootboundBelow -eq 0 -and $rootboundAt.OffsetInLine -ge $rootboundLast.StartColumnNumber)) { $rootboundOk = $false }',
  '} } catch {}',
];
/** PowerShell also lists the errors that a script has caught or silenced, which are no failures. */
const HANDLES_ERRORS = /\b(catch|trap|ErrorActionPreference)\b|\s-(ea|erroraction)\b|[2*]>/i;

/** `exit` would drop a table that is still being laid out, and all the output after it. */
const FINAL_EXIT = /(?<=[;\n] *)exit +(\d+|\$\w+)[;\s]*$/i;

const SET_EXIT_CODE = [
  'if ($null -eq $rootboundCode -and -not $rootboundOk) {',
  // With `2>&1`, version 5.1 takes any line on a program's stderr for a failure.
  "  $rootboundCode = if ($LASTEXITCODE) { $LASTEXITCODE } elseif ($Error[0].FullyQualifiedErrorId -like 'NativeCommandError*') { 0 } else { 1 }",
  '}',
  'if ($rootboundCode) { try { $Host.SetShouldExit($rootboundCode) } catch { exit $rootboundCode } }',
  // A program can fail without a word in a block or a script file, and `$?` does not show that either.
  'elseif ($LASTEXITCODE -gt 0) { "[The last program that it ran exited with code $LASTEXITCODE.]" }',
];

/** The answer is kept, because the system prompt names the shell and must not change. */
const findVersion7 = memoize(({ env, home }: Machine) => ({
  program: findOnWindows({ command: 'pwsh.exe', cwd: home, env }),
}));

export function powerShellName(machine: Machine): string {
  return findVersion7(machine).program ? 'PowerShell 7' : 'PowerShell 5.1 (use ; for &&)';
}

export function powerShell(
  script: string,
  machine: Machine,
  cwd: string,
): Pick<Command, 'command' | 'args'> {
  const body = script.replace(FINAL_EXIT, (_, code: string) => `$rootboundCode = [int]${code}`);
  const text = [
    ...BEFORE,
    // Version 5.1 takes brackets in its working directory for a pattern, and starts in its own folder.
    ...(/[[\]`]/.test(cwd) ? [`Set-Location -LiteralPath ${quote(cwd)} -ErrorAction Stop`] : []),
    // The script is parsed apart from the rest, so that a syntax error is printed. That error quotes this line.
    `Invoke-Expression ($yourCommand = ${quote(`${body}\n\n$rootboundOk = $?`)})`,
    '$rootboundOk = $? -and $rootboundOk',
    // The script may have made it an error to read a variable that is not set.
    'Set-StrictMode -Off',
    ...(HANDLES_ERRORS.test(script) ? [] : FIND_NESTED_ERROR),
    ...SET_EXIT_CODE,
  ].join('\n');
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

/** PowerShell also ends a string at a typographic quote. */
function quote(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, '$&$&')}'`;
}
