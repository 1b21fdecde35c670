import type { JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { ask, post, usePersistedState } from '../../host.ts';
import type { CallView } from '../../reducer.ts';
import { argumentsOf, objectIn } from './call.tsx';
import { TextField, Warning } from '../cards.tsx';
import { ChatId } from '../chat-id.ts';
import { IconButton } from '../icon.tsx';
import type { JsonObject } from '../../../base/json.ts';
import { t } from '../../../base/l10n/translate.ts';

/**
 * Buttons that copy a call or run it again by hand. A rerun passes through the gate like any other
 * call.
 */
export function CallActions({ trace }: { trace: CallView }): JSX.Element {
  const { call, offer, decision, result } = trace;
  const key = `${useContext(ChatId)} rerun ${call.id}`;
  const [typed, setTyped] = usePersistedState<string | undefined>(key, undefined);
  if (typed === undefined || !offer) {
    return (
      <div class="toolbar">
        <IconButton
          icon="copy"
          label={t('Copy the call')}
          onClick={() => post({ type: 'copyCall', call: call.id })}
        />
        {offer && result && call.unparsed === undefined && (
          <IconButton
            icon="debug-rerun"
            label={t('Run again')}
            onClick={() => void runWith(offer, decision?.args ?? call.args)}
          />
        )}
        {offer && result && (
          <IconButton
            icon="edit"
            label={t('Edit and run again')}
            onClick={() => setTyped(argumentsOf(trace))}
          />
        )}
      </div>
    );
  }
  const args = objectIn(typed);
  const run = (): void => {
    if (args) void runWith(offer, args).then((began) => began && setTyped(undefined));
  };
  return (
    <>
      <TextField label={t('Arguments for another run')} value={typed} onInput={setTyped} />
      {!args && <Warning text={t('The arguments must be one JSON object.')} />}
      <div class="actions">
        <button disabled={!args} onClick={run}>
          {t('Run')}
        </button>
        <button class="secondary" onClick={() => setTyped(undefined)}>
          {t('Cancel')}
        </button>
      </div>
    </>
  );
}

function runWith(
  { server, name }: { server: string; name: string },
  args: JsonObject,
): Promise<true | undefined> {
  return ask({ type: 'run', server, alias: name, args });
}
