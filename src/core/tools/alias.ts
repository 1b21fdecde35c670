import { createHash } from 'node:crypto';

const MAX_LENGTH = 64;
const DIGEST = /_[0-9a-f]{8}$/;

/**
 * The name under which the model knows a server's tool. It depends on nothing but the two names,
 * so it stays the same whichever other tools come and go.
 */
export function aliasOf(server: string, tool: string): string {
  const plain = `${server}__${tool}`;
  const fits = /^[\w-]+$/.test(plain) && plain.length <= MAX_LENGTH;
  // The server `a__b` with the tool `c` would get the same alias as `a` with `b__c`. A name that
  // ends like a digest could collide with a hashed alias too.
  const unambiguous = plain.indexOf('__') === server.length && !DIGEST.test(plain);
  if (fits && unambiguous) return plain;

  const digest = createHash('sha256')
    .update(JSON.stringify([server, tool]))
    .digest('hex');
  const readable = `${clean(server).slice(0, 20)}__${clean(tool)}`;
  return `${readable.slice(0, MAX_LENGTH - 9)}_${digest.slice(0, 8)}`;
}

function clean(name: string): string {
  return name.replace(/[^\w-]+/g, '_');
}
