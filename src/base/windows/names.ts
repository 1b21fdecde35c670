// Windows opens one file under several names, and takes some names for devices.
import { phrase, type Words } from '../l10n/phrase.ts';

const DEVICE = /^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)/i;
// eslint-disable-next-line no-control-regex
const RESERVED_CHARACTER = /[<>:"|?*\x00-\x1f]/;

/** Returns `C:\a` for `\\?\C:\a`, and `\\nas\a` for `\\?\UNC\nas\a`. */
export function withoutPrefix(file: string): string {
  return file.replace(/^([\\/]{2})[?.][\\/](?:(unc[\\/])|(?=[a-z]:))/i, (_, start: string, unc) =>
    unc ? start : '',
  );
}

/** Returns the path that most programs on Windows open: `.env.` and `.env::$DATA` are both `.env`. */
export function withoutAliases(file: string): string {
  return withoutPrefix(file)
    .replace(/(?<=[^\\/]{2}|[\\/][^\\/]):[^\\/]*/g, '')
    .replace(/(?<=[^\\/. :])[. ]+(?=[\\/]|$)/g, '');
}

export function isDeviceName(name: string): boolean {
  return DEVICE.test(name);
}

/**
 * Returns why no file may be given this name, as the end of a sentence. Node would create some of
 * these files, which other programs could then neither open nor delete.
 */
export function whyNameIsReserved(name: string): Words | undefined {
  if (isDeviceName(name))
    return phrase('has the name "{name}", which Windows keeps for a device', { name });
  const character = RESERVED_CHARACTER.exec(name)?.[0];
  if (character)
    return phrase('has the character {character}, which Windows does not allow in a name', {
      character: JSON.stringify(character),
    });
  return /[. ]$/.test(name)
    ? phrase('has a name that ends in a dot or a space, which Windows does not allow')
    : undefined;
}

/** Returns a pattern that ignores letter case, and in which `/` and `\\` each match both. */
export function patternForWindows({ source }: RegExp): RegExp {
  const isSeparator = (token: string): boolean => /^(\\[\\/]|\/)$/.test(token);
  const widened = source.replace(/\[(?:\\.|[^\]\\])*\]|\\./gs, (token) => {
    if (isSeparator(token)) return String.raw`[\\/]`;
    if (!token.startsWith('[') || !token.match(/\\.|./gs)?.some(isSeparator)) return token;
    // A hyphen that was first in the class would otherwise make a range with the added slash.
    return token.replace(/^(\[\^?)(-?)/, (_, start: string, hyphen: string) =>
      [start, String.raw`\\/`, hyphen && String.raw`\-`].join(''),
    );
  });
  return new RegExp(widened, 'i');
}
