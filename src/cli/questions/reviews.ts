// What no call waits for, and is decided once the turn has ended: held changes, and changed tools.
import { causeIn } from '../../base/errors/errors.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { localize, t } from '../../base/l10n/translate.ts';
import { quoteServerName } from '../../base/text/quote.ts';
import { acceptHeld, discardHeld, undecidedHeld } from '../../core/agent/changes/held-changes.ts';
import { readManifest } from '../../core/changes/manifest.ts';
import type { EventOf } from '../../core/chat/events.ts';
import type { Core } from '../../core/core.ts';
import { acceptTools, changedTools } from '../../core/permissions/pins.ts';
import { diffOf } from '../../core/tools/edits/diff.ts';
import { BUILT_IN_SERVER } from '../../mcp/config/server-config.ts';
import type { Server } from '../../mcp/server.ts';
import type { Session } from '../session.ts';
import type { Dialog } from '../terminal/dialog.ts';
import { denial } from './unattended.ts';

/** Without a terminal, only what this run has held back counts as denied. `since` is an index in the log. */
export async function reviewHeld(session: Session, since: number): Promise<void> {
  const { agent } = session.core.openChats;
  const { events } = agent.chat;
  for (const held of undecidedHeld(events)) {
    if (!(await session.canAsk())) {
      const names = held.files.map(({ path }) => path).join(', ');
      if (events.indexOf(held) >= since)
        session.deny(
          denial(
            phrase('the change to {names}, which could run outside the sandbox', { names }),
            phrase('It is held back. To review it, run rootbound run --continue in a terminal.'),
          ),
        );
      continue;
    }
    const decide = await session.converse((dialog) => askHeld(dialog, held, session.core));
    await decide?.(agent, held.id).catch((error: unknown) =>
      session.screen.say(localize(causeIn(error)), 'error'),
    );
  }
}

async function askHeld(
  dialog: Dialog,
  held: EventOf<'held'>,
  core: Core,
): Promise<typeof acceptHeld | undefined> {
  const files = held.files.map(({ path }) => path).join(', ');
  dialog.title(
    held.server === BUILT_IN_SERVER
      ? t("Accept the command's change to {files}?", { files })
      : t('Accept the change by {server} to {files}?', {
          server: quoteServerName(held.server),
          files,
        }),
  );
  for (const [row, file] of held.files.entries()) {
    dialog.diff(file);
    // No editor can open the rest of a long diff, and all that is accepted has to be shown.
    if (file.omitted > 0) dialog.quote(await heldText(held, row, core));
    dialog.note(file.kind === 'deleted' && t('It would be deleted.'));
    dialog.note(
      file.link !== undefined && t('It would be a link to {target}.', { target: file.link }),
    );
    dialog.note(file.executable && t('It would be executable.'));
  }
  dialog.warn(
    t('Git, the editor or Rootbound can run this outside the sandbox, so it is unchanged so far.'),
  );
  return dialog.choose<typeof acceptHeld | undefined>(
    [t('Accept'), acceptHeld],
    [t('Discard'), discardHeld],
    [[t('Decide later'), undefined]],
  );
}

async function heldText({ manifest }: EventOf<'held'>, row: number, core: Core): Promise<string> {
  const store = (await core.changes()).storeOf(core.openChats.agent.chat.log.id);
  const after = (await readManifest(store, manifest)).rows[row]?.changes[0].after;
  return after?.type === 'file' ? core.secrets.redact((await store.read(after)).toString()) : '';
}

export async function reviewTools(session: Session, server: Server): Promise<void> {
  const { ledger, secrets } = session.core;
  const { name, proposal } = server.config;
  const changed = changedTools(ledger.here(), server);
  if (!(await session.canAsk()))
    return session.deny(
      denial(
        phrase('the changed tools of "{name}"', { name }),
        proposal
          ? phrase('To allow it, add {flag}', { flag: `--config ${proposal.file}` })
          : phrase('To allow it, give its entry "pin": false.'),
      ),
    );
  const isAccepted = await session.converse((dialog) => {
    dialog.title(
      t('Accept the changed tools of {name}, from the next turn on?', {
        name: quoteServerName(name),
      }),
    );
    for (const { pinned, current } of changed) {
      const [before = '', after = ''] = [pinned, current].map((side) =>
        JSON.stringify(side, null, 2),
      );
      const diff = diffOf(current.name, before, after, secrets);
      dialog.diff(diff);
      if (diff.omitted > 0) dialog.quote(secrets.redact(after));
    }
    return dialog.choose([t('Accept'), true], [t('Decide later'), false]);
  });
  if (isAccepted)
    acceptTools(
      ledger,
      server.config,
      changed.map(({ current }) => current),
    );
}
