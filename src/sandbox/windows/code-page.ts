// Many programs on Windows write to a pipe in the system's code page, which is 932 in Japan.
import { isUtf8 } from 'node:buffer';
import { memoize } from '../../base/memoize.ts';
import { registryValue } from './system.ts';

const KEY = String.raw`HKLM\SYSTEM\CurrentControlSet\Control\Nls\CodePage`;
const ENCODINGS: Record<string, string> = {
  932: 'shift_jis',
  936: 'gbk',
  949: 'euc-kr',
  950: 'big5',
};

const encodingOf = memoize((env: NodeJS.ProcessEnv): string => {
  const page = registryValue(KEY, 'ACP', env) ?? '';
  return ENCODINGS[page] ?? (/^(874|125[0-8])$/.test(page) ? `windows-${page}` : 'utf-8');
});

/** Each line is UTF-8 if it can be, since the programs in one command may differ. */
export function decodeByCodePage(bytes: Buffer, env: NodeJS.ProcessEnv): string {
  return bytes.toString('latin1').replace(/[^\n]+/g, (text) => {
    const line = Buffer.from(text, 'latin1');
    return isUtf8(line) ? line.toString() : new TextDecoder(encodingOf(env)).decode(line);
  });
}
