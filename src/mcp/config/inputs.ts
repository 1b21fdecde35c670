// `${input:id}` is a value that the user types once, and `${command:id}` and its like are values that
// the editor gives. They are filled in only as the server starts, after any consent, so no
// configuration, dialog or digest ever holds them.
import { idOf } from './find-inputs.ts';
import { isSocketAddress, substitute, type Launch } from './launch.ts';
import { DEFERRED } from './variables.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

export function withInputs(launch: Launch, values: Map<string, string>, folder: string): Launch {
  const fill = (text: string): string =>
    text.replace(DEFERRED, (reference) => values.get(idOf(reference)) ?? reference);
  const filled = substitute(launch, fill, folder);
  // The consent shows an address before it is filled in, and must not hide that it is a socket.
  if (
    'url' in launch &&
    'url' in filled &&
    isSocketAddress(filled.url) !== isSocketAddress(launch.url)
  )
    throw new WordedError(phrase('the address of a socket has to be written in the entry itself.'));
  return filled;
}
