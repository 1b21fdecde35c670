import * as vscode from 'vscode';
import { describeAccess } from '../../mcp/access.ts';
import type { Grant, Grants } from '../guard/grants.ts';
import { plain } from './plain.ts';

/** Lists what the user has allowed in this chat and this workspace, and revokes what they tick. */
export async function reviewGrants(grants: Grants, chat: string): Promise<Grant[]> {
  const items = grants.in(chat).map((grant) => ({
    label: plain(`${grant.server}: ${termsOf(grant)[0]}`),
    description: grant.chat ? 'this chat' : 'this workspace',
    detail: plain(termsOf(grant)[1]),
    grant,
  }));
  if (items.length === 0) {
    void vscode.window.showInformationMessage(
      'You have granted nothing in this chat or workspace.',
    );
    return [];
  }
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'Grants',
    placeHolder: 'Tick those to revoke',
    canPickMany: true,
  });
  const revoked = (chosen ?? []).map(({ grant }) => grant);
  grants.revoke(...revoked.map(({ id }) => id));
  return revoked;
}

function termsOf(grant: Grant): [subject: string, terms: string] {
  switch (grant.type) {
    case 'tool':
      return [grant.tool, 'runs without asking'];
    case 'sampling':
      return [
        'sampling',
        `${grant.spent.toLocaleString('en')} of ${grant.tokens.toLocaleString('en')} tokens used; ${grant.perMinute} requests a minute`,
      ];
    case 'access':
      return ['access', describeAccess(grant.access)];
    case 'unconfined':
      return ['unconfined', 'starts also when it cannot be confined'];
    case 'unpinned':
      return ['unpinned', 'changes its tools without your review'];
  }
}
