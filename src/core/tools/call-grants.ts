// The grants that let a call run unasked, and those that its card offers.
import type { JsonObject } from '../../base/json.ts';
import type { Answer, CallQuestion } from '../chat/live.ts';
import type { Grant, Grants } from '../permissions/choices/grants.ts';
import { hasPrefix, suggestPrefix } from '../permissions/command-prefix.ts';
import type { Tool } from './tool.ts';
import { phrase } from '../../base/l10n/translate.ts';

const EDIT_TOOLS = ['write_file', 'edit_file'];

type Offer = Pick<CallQuestion, 'canRemember' | 'wider'>;

/** Returns a sentence about the grant that covers a call, if one does. */
export function whyGranted(
  grants: Grants,
  tool: Tool,
  args: JsonObject,
  chat: string,
): string | undefined {
  const covers = (grant: Grant): boolean => {
    if (grant.identity !== tool.identity) return false;
    if (tool.acts === 'command')
      return grant.type === 'command' && hasPrefix(String(args.command), grant.prefix);
    if (grant.type === 'tool') return grant.tool === tool.name;
    return (
      grant.type === 'server' && (!tool.pinnedWith || (grant.tools?.includes(tool.name) ?? true))
    );
  };
  const grant = grants.forChat(chat).find(covers);
  if (!grant) return undefined;
  const name = grant.type === 'command' ? grant.prefix : '';
  const [inChat, inWorkspace] =
    grant.type === 'command'
      ? [
          phrase('You allowed "{name}" in this chat.', { name }),
          phrase('You allowed "{name}" in this workspace.', { name }),
        ]
      : grant.type === 'server'
        ? [
            phrase('You allowed its server in this chat.'),
            phrase('You allowed its server in this workspace.'),
          ]
        : [phrase('You allowed it in this chat.'), phrase('You allowed it in this workspace.')];
  return grant.chat ? inChat : inWorkspace;
}

/** Commands are never granted as a whole, since that would allow anything. */
export function grantsOnOffer(tool: Tool, args: JsonObject, grantable: boolean): Offer {
  if (tool.acts === 'command') {
    const prefix = grantable ? suggestPrefix(String(args.command)) : undefined;
    return { canRemember: false, ...(prefix && { wider: { prefix } }) };
  }
  if (!grantable) return { canRemember: false };
  return { canRemember: true, wider: tool.acts === 'edit' ? { edits: true } : { server: true } };
}

/** Saves what the user chose on a card. An answer that the card did not offer saves nothing. */
export function saveGrants(
  grants: Grants,
  { server, identity, name, pinnedWith }: Tool,
  offer: Offer,
  { scope, wider }: Extract<Answer, { type: 'call' }>,
  chat: string,
): void {
  if (!scope || !(wider ? offer.wider?.[wider] : offer.canRemember)) return;
  const holder = { server, identity, chat: scope === 'chat' ? chat : undefined };
  switch (wider) {
    case undefined:
      return void grants.add({ ...holder, type: 'tool', tool: name });
    case 'edits':
      return EDIT_TOOLS.forEach((tool) => grants.add({ ...holder, type: 'tool', tool }));
    case 'prefix':
      return void grants.add({ ...holder, type: 'command', prefix: offer.wider?.prefix ?? '' });
    case 'server':
      return void grants.add({ ...holder, type: 'server', tools: pinnedWith });
  }
}
