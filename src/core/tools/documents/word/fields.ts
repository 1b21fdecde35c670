// Most of Word's fields store the text that they show. These kinds are drawn from their codes alone.
import { all, child, isSet, type Node } from '../office.ts';
import { symbolOf } from '../symbol-fonts.ts';

/** Follows the marks that begin, divide and end fields, which can be nested and span paragraphs. */
export class Fields {
  private readonly open: { code: string; hasResult: boolean }[] = [];

  /** What stands between a field's beginning and its result is part of its code, and is not shown. */
  get isInCode(): boolean {
    return this.open.some(({ hasResult }) => !hasResult);
  }

  addCode(text: string): void {
    const field = this.open.at(-1);
    if (field) field.code += text;
  }

  /** Returns the text that a mark stands for. */
  mark(node: Node): string {
    const type = node.attributes.fldCharType;
    const field = this.open.at(-1);
    if (type === 'separate' && field) field.hasResult = true;
    if (type === 'end') return drawnFrom(this.open.pop()?.code ?? '');
    if (type !== 'begin') return '';
    this.open.push({ code: '', hasResult: false });
    return formFieldOf(node);
  }
}

export function drawnFrom(code: string): string {
  const [, kind = '', rest = ''] = /^\s*(\w+)\s+([^]*)/.exec(code) ?? [];
  if (/^symbol$/i.test(kind))
    return symbolOf(Number(rest.split(/\s/)[0]), /\\f\s*"?([^"\\]+)/.exec(rest)?.[1]?.trim());
  if (/^macrobutton$/i.test(kind)) return rest.replace(/^\S+\s*/, '').trimEnd();
  if (!/^eq$/i.test(kind)) return '';
  // Japanese Word writes furigana, and a character in a circle, as an equation.
  const base = /\\o\s*(?:\\a[cdlr]\s*)?\(\s*\\s\s*\\up\s*\d+\s*\([^()]*\)\s*,([^()]*)\)/i.exec(
    rest,
  )?.[1];
  const enclosed = /\\o\s*\\ac\s*\(\s*[○◯□△◇]\s*,([^()]*)\)/i.exec(rest)?.[1];
  return base ?? (enclosed === undefined ? `[Equation field: ${rest.trim()}]` : `(${enclosed})`);
}

function formFieldOf(mark: Node): string {
  const [box, list] = [child(mark, 'ffData', 'checkBox'), child(mark, 'ffData', 'ddList')];
  if (box) return isSet(child(box, 'checked') ?? child(box, 'default')) ? '☑' : '☐';
  const chosen = (child(list, 'result') ?? child(list, 'default'))?.attributes.val;
  return all(list, 'listEntry')[Number(chosen ?? 0)]?.attributes.val ?? '';
}
