import type { Workspace } from '../../../src/core/tools/files/workspace.ts';

/** Node can only decode Shift_JIS, so each character's bytes are found by trying them. */
export function shiftJis(text: string) {
  const decoder = new TextDecoder('shift_jis');
  const bytes = new Map<string, number[]>();
  for (let code = 0xfc4b; code >= 0x8140; code--)
    bytes.set(decoder.decode(Uint8Array.of(code >> 8, code & 0xff)), [code >> 8, code & 0xff]);
  return Uint8Array.from(
    Array.from(text).flatMap((each) =>
      each < '\x80' ? each.charCodeAt(0) : (bytes.get(each) ?? 0x3f),
    ),
  );
}

/** Gives the editor's stand-in Shift_JIS: for a caller that names it, or as its `files.encoding`. */
export function setToShiftJis(workspace: Workspace, { byDefault }: { byDefault: boolean }) {
  const encode = workspace.encode.bind(workspace);
  workspace.encode = (text, file, encoding = byDefault ? 'shiftjis' : undefined) =>
    encoding === 'shiftjis' ? Promise.resolve(shiftJis(text)) : encode(text, file);
  if (!byDefault) return;
  workspace.encodingOf = () => 'shiftjis';
  workspace.decode = (bytes) => Promise.resolve(new TextDecoder('shift_jis').decode(bytes));
}
