import * as vscode from 'vscode';
import type { Grant, Grants } from '../guard/grants.ts';
import { plain } from './plain.ts';

/** Lists what the user has allowed in this chat and this workspace, and revokes what they tick. */
export async function reviewGrants(grants: Grants, chat: string): Promise<void> {
  const items = grants.in(chat).map((grant) => ({
    label: plain(`${grant.server}: ${subjectOf(grant)}`),
    description: grant.chat ? 'this chat' : 'this workspace',
    detail: termsOf(grant),
    id: grant.id,
  }));
  if (items.length === 0)
    return void vscode.window.showInformationMessage(
      'You have granted nothing in this chat or workspace.',
    );
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'Grants',
    placeHolder: 'Tick those to revoke',
    canPickMany: true,
  });
  grants.revoke(...(chosen ?? []).map(({ id }) => id));
}

function subjectOf(grant: Grant): string {
  return grant.type;
}

function termsOf({ spent, tokens, perMinute }: Grant): string {
  return `${spent.toLocaleString('en')} of ${tokens.toLocaleString('en')} tokens used; ${perMinute} requests a minute`;
}
