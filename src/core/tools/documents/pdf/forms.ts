// What people have typed into a form or a note is not part of the page's own text.

export interface Annotation {
  subtype?: string;
  fieldName?: string;
  fieldValue?: unknown;
  checkBox?: boolean;
  radioButton?: boolean;
  exportValue?: string;
  options?: { exportValue: string; displayValue: string }[];
  contentsObj?: { str: string };
}

/** An element of the HTML into which PDF.js lays out an XFA form. */
export interface XfaNode {
  name?: string;
  value?: unknown;
  attributes?: Record<string, unknown>;
  children?: (XfaNode | null)[];
}

export function fieldsIn(annotations: readonly Annotation[]): string[] {
  const lines = annotations.flatMap((annotation) => {
    const { fieldName = '', contentsObj, subtype = '' } = annotation;
    const value = valueOf(annotation);
    if (value) return `[Field ${fieldName}] ${value}`;
    return contentsObj?.str && !/^(Popup|Link)$/.test(subtype)
      ? `[Comment] ${contentsObj.str}`
      : [];
  });
  // Each button of a group has the value of the whole group.
  const fields = new Set<string>();
  return lines.filter(
    (line) => line.startsWith('[Comment]') || (!fields.has(line) && fields.add(line)),
  );
}

function valueOf({
  fieldValue,
  checkBox,
  radioButton,
  exportValue,
  options = [],
}: Annotation): string {
  if (checkBox) return `${fieldValue === exportValue ? '☑' : '☐'} ${exportValue ?? ''}`.trim();
  if (radioButton && fieldValue === 'Off') return '';
  return [fieldValue]
    .flat()
    .filter((value) => typeof value === 'string')
    .map((value) => options.find((option) => option.exportValue === value)?.displayValue ?? value)
    .join(', ');
}

export function xfaText({ name, value, attributes = {}, children = [] }: XfaNode): string {
  const field = (text: unknown): string =>
    typeof text === 'string' && text ? `[Field] ${text}\n` : '';
  if (name === 'input' && (attributes.type === 'checkbox' || attributes.type === 'radio'))
    return attributes.checked ? '☑ ' : '☐ ';
  if (name === 'input' || name === 'textarea')
    return field(attributes.value ?? attributes.textContent);
  if (name === 'option') return attributes.selected ? field(value) : '';
  const text =
    (typeof value === 'string' ? value : '') +
    children.map((each) => (each ? xfaText(each) : '')).join('');
  return text.trim() && /^(div|p|li|label)$/.test(name ?? '') ? `${text.trimEnd()}\n` : text;
}
