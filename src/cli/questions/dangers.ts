// Says why a call or a connection asks although a rule or a grant may allow it.
import { t } from '../../base/l10n/translate.ts';
import { REDACTED } from '../../base/redact.ts';
import type { Danger, Fact } from '../../core/chat/reasons.ts';

/** The first sentence names the danger, and any others are what the flow check has found. */
export function describeDanger(danger: Danger): string[] {
  const mark = REDACTED;
  switch (danger.type) {
    case 'unconfined':
      return [t('A command that has no sandbox always asks.')];
    case 'secret':
      return [t('The arguments hold a secret, shown here as {mark}.', { mark })];
    case 'marker':
      return [t('The arguments hold {mark}, which could overwrite a real value.', { mark })];
    case 'skill':
      return [t('The skill "{name}" from the server "{server}" may have asked for this.', danger)];
    case 'unlisted':
      return [t('"{server}" does not list this skill, and would be sent its address.', danger)];
    case 'runnable':
      return [
        t('Git or the editor can run {file} by itself, outside any sandbox.', {
          file: danger.path,
        }),
      ];
    case 'outside':
      return [
        t('The server is not confined, and {path} is outside its roots.', { path: danger.path }),
      ];
    case 'flow':
      return [
        t('Text that you did not write may have decided what goes to {destination}.', {
          destination: danger.destination,
        }),
        ...danger.facts.map(describeFact),
      ];
  }
}

function describeFact({ type, text = '', origin: place }: Fact): string {
  const value = `"${text}"`;
  const origin = place ? (place.file ?? t('the result of {tool}', { tool: place.tool ?? '' })) : '';
  switch (type) {
    case 'address':
      return place
        ? t('{value} first appeared in {origin}, and never in your words.', { value, origin })
        : t(
            '{value} is not in your words, nor in anything that the model read. The model put it together.',
            { value },
          );
    case 'value':
      return t('{value} is in a sentence in {origin}, and never in your words.', { value, origin });
    case 'named':
      return t('You named {value}, but so does {origin}, which may have asked for more.', {
        value,
        origin,
      });
    case 'copy':
      return text
        ? t('{value} holds text from {origin}.', { value, origin })
        : t('The link holds text from {origin}.', { origin });
    case 'unknown':
      return place
        ? t('The model has read {origin}, and its own words could pass that on.', { origin })
        : t('It cannot be shown what this sends.');
    case 'stranger':
      return t('Text from outside came in with {origin}.', { origin });
  }
}
