import { phrase } from '../../base/l10n/phrase.ts';
import {
  readChosen,
  readTyped,
  type Field,
  type ParsedAnswer,
} from '../../mcp/elicitation/form.ts';

/**
 * Reads what was typed for a field of any kind. A choice is named by its value or its title or, with
 * `isNumbered`, by its number in the list. Several are separated by commas.
 */
export function readField(field: Field, typed: string, isNumbered = false): ParsedAnswer {
  if (field.type === 'text' || field.type === 'number') return readTyped(field, typed);
  const fold = (text: string | boolean): string =>
    String(text).normalize('NFKC').trim().toLowerCase();
  const { choices } = field;
  const find = (word: string): string | boolean | undefined =>
    (
      (isNumbered ? choices.find((_, at) => fold(word) === String(at + 1)) : undefined) ??
      choices.find(({ value }) => String(value) === word.trim()) ??
      choices.find(({ value, title }) => [value, title].map(fold).includes(fold(word)))
    )?.value;
  const words = (field.type === 'choices' ? typed.split(/[,，、]/) : [typed]).filter((word) =>
    word.trim(),
  );
  const values = [...new Set(words.map(find))];
  if (values.includes(undefined)) {
    const names = choices.map(({ value }, at) => (isNumbered ? at + 1 : value)).join(', ');
    return { fault: phrase('Choose from {names}.', { names }) };
  }
  if (field.type === 'choices') return readChosen(field, values.map(String));
  return values.length === 0 && field.required
    ? { fault: phrase('An answer is required.') }
    : { answer: values[0] };
}
