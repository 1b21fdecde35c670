// Review Grants, which lists the ledger.
import * as vscode from 'vscode';
import { describeNetwork } from '../../sandbox/network/hosts.ts';
import { networkOf, DEFAULT_ACCESS, type AccessChange } from '../../sandbox/access.ts';
import type { Core } from '../../core/core.ts';
import { isPermission, type Permission, type Restriction } from '../../core/permissions/choices.ts';
import { isInUse, withdraw } from '../../core/servers/withdraw.ts';
import { escapeQuickInput } from '../dialogs/escape.ts';
import { joinWithCommas } from '../../base/l10n/phrase.ts';
import { localize, t } from '../../base/l10n/translate.ts';

type Listed = Permission | Restriction;
type Row = vscode.QuickPickItem & { choice?: Listed };

/** Revokes the permissions that the user ticks. A restriction is lifted only after a second question. */
export async function reviewGrants(core: Core, chat: string): Promise<void> {
  const choices = core.ledger
    .here(chat)
    .filter((choice) => choice.type !== 'pins')
    .reverse();
  if (choices.length === 0)
    return void vscode.window.showInformationMessage(
      t('You have granted nothing in this chat or workspace.'),
    );
  const section = (label: string, listed: Listed[]): Row[] => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...listed.map((choice) => rowOf(choice, core)),
  ];
  const isRestriction = (choice: Listed): boolean => !isPermission(choice);
  const rows = [
    ...section(t('Permissions'), choices.filter(isPermission)),
    ...section(t('Restrictions'), choices.filter(isRestriction)),
  ];
  const options = { title: t('Grants'), placeHolder: t('Tick those to revoke') };
  const picked = await vscode.window.showQuickPick(rows, { ...options, canPickMany: true });
  const ticked = (picked ?? []).flatMap(({ choice }) => choice ?? []);
  await withdraw(core, ticked.filter(isPermission));

  const restrictions = ticked.filter(isRestriction);
  const isLifted =
    restrictions.length > 0 &&
    (await vscode.window.showWarningMessage(
      t('Lift the restrictions that you ticked? Their servers may then do more.'),
      { modal: true },
      t('Lift'),
    ));
  if (isLifted) await withdraw(core, restrictions);
}

function rowOf(choice: Listed, core: Core): Row {
  const { scope } = choice;
  const [subject, terms] = isPermission(choice)
    ? describePermission(choice, core)
    : describeRestriction(choice);
  const isUnused = isPermission(choice) && !isInUse(choice, core.servers);
  const own = (chat: string | undefined): string => (chat ? t('this chat') : t('this workspace'));
  return {
    label: escapeQuickInput(core.secrets.redact(`${choice.server}: ${subject}`)),
    description: escapeQuickInput(
      scope === 'everywhere'
        ? t('in every workspace')
        : 'folder' in scope
          ? scope.folder
          : own(scope.chat),
    ),
    detail: isUnused
      ? t('not in use: it was given to another entry of this name')
      : escapeQuickInput(terms),
    choice,
  };
}

function describePermission(
  choice: Permission,
  { ledger }: Core,
): [subject: string, terms: string] {
  switch (choice.type) {
    case 'tools':
      return choice.all
        ? [t('all tools'), t('run without asking')]
        : [Object.keys(choice.pins).join(', '), t('runs without asking')];
    case 'command':
      return [
        choice.prefix,
        choice.readOnly
          ? t('commands that begin with this run without asking in read-only mode')
          : t('commands that begin with this run without asking'),
      ];
    case 'confined':
      return [
        choice.readOnly ? t('commands in read-only mode') : t('confined commands and edits'),
        t('run without asking'),
      ];
    case 'host':
      return [choice.host, t('may be contacted')];
    case 'destination':
      return [choice.destination, t('is trusted, whatever text the model has read')];
    case 'access':
      return [t('more access'), describeChange(choice.added)];
    case 'sampling':
      return [
        t('sampling'),
        t('{spent} of {tokens} tokens used; {count} requests a minute', {
          spent: ledger.spent(choice).toLocaleString('en'),
          tokens: choice.tokens.toLocaleString('en'),
          count: choice.perMinute,
        }),
      ];
    case 'consent':
      return [t('consent'), t('starts without a dialog')];
    case 'unconfined':
      return [t('unconfined'), t('starts also when it cannot be confined')];
    case 'unpinned':
      return [t('unpinned'), t('changes its tools without your review')];
  }
}

function describeRestriction(choice: Restriction): [subject: string, terms: string] {
  switch (choice.type) {
    case 'limit':
      return [t('less access'), describeChange(choice.removed)];
    case 'roots':
      return [
        t('Roots'),
        choice.paths === 'all' ? t('All folders') : choice.paths.join(', ') || t('no folder'),
      ];
    case 'off':
      return [t('switched off'), choice.tools.join(', ')];
    case 'favourite':
      return [t('starred'), choice.tools.join(', ')];
    case 'stopped':
      return [t('Stopped'), t('starts only by hand')];
    case 'damaged':
      return [t('a damaged record'), t('gives every server the least access')];
  }
}

function describeChange({
  confined,
  workspace,
  network,
  git,
  read = [],
  write = [],
}: AccessChange): string {
  const levels = { write: t('write'), read: t('read'), none: t('none') };
  const hosts = { allowedHosts: undefined, deniedHosts: [] };
  const parts = [
    confined !== undefined && (confined ? t('confined') : t('unconfined')),
    workspace && `${t('Workspace')}: ${levels[workspace]}`,
    network !== undefined &&
      localize(describeNetwork(networkOf({ ...DEFAULT_ACCESS, network }, hosts))),
    git !== undefined && `${t('Git writes')}: ${git ? t('on') : t('off')}`,
    ...read.map((path) => `${levels.read}: ${path}`),
    ...write.map((path) => `${levels.write}: ${path}`),
  ];
  return localize(joinWithCommas(parts.flatMap((part) => part || [])));
}
