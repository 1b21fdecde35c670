import * as vscode from 'vscode';
import type { Server } from '../../mcp/server.ts';
import { describePolicy } from '../../mcp/effective-policy.ts';
import type { Core } from '../../core/core.ts';
import type { Grant } from '../../core/permissions/choices/grants.ts';
import { escapeQuickInput } from '../dialogs/escape.ts';
import { BUILT_IN_SERVER } from '../../mcp/config/server-config.ts';
import { localize, t } from '../../base/l10n/translate.ts';

/** Lists what the user has allowed in this chat and this workspace, and revokes what they tick. */
export async function reviewGrants(
  { grants, servers, access }: Core,
  chat: string,
): Promise<Grant[]> {
  const items = grants.forChat(chat).map((grant) => {
    const server = servers.named(grant.server);
    const [subject, terms] = termsOf(grant, server);
    const holds = [BUILT_IN_SERVER, server?.config.identity].includes(grant.identity);
    return {
      label: escapeQuickInput(`${grant.server}: ${subject}`),
      description: grant.chat ? t('this chat') : t('this workspace'),
      detail: holds
        ? escapeQuickInput(terms)
        : t('not in use: it was given to another program of this name'),
      grant,
    };
  });
  if (items.length === 0) {
    void vscode.window.showInformationMessage(
      t('You have granted nothing in this chat or workspace.'),
    );
    return [];
  }
  const chosen = await vscode.window.showQuickPick(items, {
    title: t('Grants'),
    placeHolder: t('Tick those to revoke'),
    canPickMany: true,
  });
  const revoked = (chosen ?? []).map(({ grant }) => grant);
  grants.revoke(...revoked.map(({ id }) => id));
  for (const { type, server } of revoked) if (type === 'access') access.forget(server);
  return revoked;
}

function termsOf(grant: Grant, server: Server | undefined): [subject: string, terms: string] {
  switch (grant.type) {
    case 'tool':
      return [grant.tool, t('runs without asking')];
    case 'server':
      return [t('all tools'), t('run without asking')];
    case 'command':
      return [grant.prefix, t('commands that begin with this run without asking')];
    case 'host':
      return [grant.host, t('may be contacted')];
    case 'reach':
      return grant.kind === 'git'
        ? ['git', t('may be written')]
        : [grant.path, grant.kind === 'read' ? t('may be read') : t('may be written')];
    case 'sampling':
      return [
        t('sampling'),
        t('{spent} of {tokens} tokens used; {count} requests a minute', {
          spent: grant.spent.toLocaleString('en'),
          tokens: grant.tokens.toLocaleString('en'),
          count: grant.perMinute,
        }),
      ];
    case 'access':
      return [t('access'), server ? localize(describePolicy(server.policy)) : ''];
    case 'unconfined':
      return [t('unconfined'), t('starts also when it cannot be confined')];
    case 'unpinned':
      return [t('unpinned'), t('changes its tools without your review')];
  }
}
