// What a server may reach is its entry's access, with each of the user's changes applied in turn.
import { isDeepStrictEqual } from 'node:util';
import { restrictAccess, type Access, type AccessChange } from '../../sandbox/access.ts';
import { permissionsOf, type Choice, type ChoiceOf, type Holder } from './choices.ts';

const LEAST: AccessChange = { confined: true, workspace: 'none', network: false, git: false };

export function accessOf(choices: readonly Choice[], holder: Holder, declared: Access): Access {
  const additions: Choice[] = permissionsOf(choices, 'access', holder);
  return choices.reduce((access, choice) => {
    if (choice.type === 'damaged') return narrowed(access, LEAST);
    if (choice.type === 'limit' && choice.server === holder.server)
      return narrowed(access, choice.removed);
    if (choice.type === 'access' && additions.includes(choice))
      return widened(access, stillAdded(choice, declared));
    return access;
  }, declared);
}

export function narrowed(access: Access, removed: AccessChange): Access {
  return {
    ...restrictAccess(access, { ...access, ...removed }),
    confined: access.confined || removed.confined === true,
    git: access.git && removed.git !== false,
    read: without(access.read, removed.read),
    write: without(access.write, removed.write),
  };
}

function widened(access: Access, added: AccessChange): Access {
  const { workspace = 'none', network = false, read = [], write = [] } = added;
  const levels = [access.workspace, workspace];
  return {
    confined: access.confined && added.confined !== false,
    workspace: (['write', 'read'] as const).find((level) => levels.includes(level)) ?? 'none',
    network: widerNetwork(access.network, network),
    git: access.git || added.git === true,
    read: [...new Set([...access.read, ...read])],
    write: [...new Set([...access.write, ...write])],
  };
}

/** A list counts as wider than "ask", because it allows hosts without the user. */
function widerNetwork(a: Access['network'], b: Access['network']): Access['network'] {
  if (a === true || b === true) return true;
  const lists = [a, b].filter((each) => Array.isArray(each));
  return lists.length > 0 ? [...new Set(lists.flat())] : a || b;
}

/** An edit of the entry is a later word than the user's choice, so it ends what it touches. */
function stillAdded({ added, declared: before }: ChoiceOf<'access'>, now: Access): AccessChange {
  if (!before) return added;
  const kept = Object.entries(added).flatMap(([name, value]) => {
    const [old, current] = [before[name as keyof Access], now[name as keyof Access]];
    if (Array.isArray(value) && Array.isArray(old) && Array.isArray(current))
      return [[name, without(value, without(old, current))]];
    return isDeepStrictEqual(old, current) ? [[name, value]] : [];
  });
  return Object.fromEntries(kept) as AccessChange;
}

export function without(list: readonly string[], dropped: readonly string[] = []): string[] {
  return list.filter((each) => !dropped.includes(each));
}
