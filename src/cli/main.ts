#!/usr/bin/env node
// The entry point of `rootbound`. It loads only what the command needs.
import { causeIn } from '../base/errors/errors.ts';
import { localize } from '../base/l10n/translate.ts';
import { polyfillRawJson } from '../base/text/raw-json.ts';
import { parseCommandLine } from './arguments.ts';
import { EXIT, UsageError } from './exit-codes.ts';
import { helpText } from './help.ts';
import { useLanguage, version } from './platform/installation.ts';
import { Screen } from './terminal/screen.ts';

const screen = new Screen();

async function main(): Promise<number> {
  useLanguage('auto');
  const command = parseCommandLine(process.argv.slice(2));
  if (command.name === 'help' || command.name === 'version') {
    screen.print(`${command.name === 'help' ? helpText() : version()}\n`);
    return EXIT.answered;
  }
  polyfillRawJson();
  return command.name === 'run'
    ? (await import('./run.ts')).run(command, screen)
    : (await import('./undo.ts')).undo(command, screen);
}

const code = await main().catch((error: unknown) => {
  screen.say(localize(causeIn(error)), 'error');
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
});
// An open stdin or an idle connection would keep the process alive, so it is ended by hand.
process.exit((await screen.flush()) ? code : EXIT.failed);
