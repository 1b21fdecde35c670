import assert from 'node:assert/strict';
import { httpFetch } from '../../../src/base/http-fetch.ts';
import { withCookies } from '../../../src/mcp/transport/cookies.ts';
import { listen } from '../../support/scratch.ts';

/** It sets the cookies in the query, and answers with those that it was sent. */
const echo = () =>
  listen(({ url, headers }, response) =>
    response
      .setHeader('set-cookie', new URLSearchParams(url!.split('?')[1]).getAll('set'))
      .end(headers.cookie),
  );

async function jar() {
  const { url } = await echo();
  const fetch = withCookies(httpFetch, url);
  return async (path: string, set: string[] = [], headers = {}) => {
    const query = new URLSearchParams(set.map((line): [string, string] => ['set', line]));
    return (await fetch(new URL(`${path}?${query.toString()}`, url), { headers })).text();
  };
}

describe("a server's cookies", () => {
  it('are replaced, deleted and limited to their paths', async () => {
    const visit = await jar();
    await visit('/api/mcp', [
      'a=1; Path=/',
      'b=x==; Expires=Fri, 01-Jan-2100 00:00:00 GMT',
      'c=3; path=/; Secure',
      'd=4; Path=/',
      'nameless',
    ]);
    assert.equal(await visit('/api/mcp'), 'b=x==; a=1; c=3; d=4');
    await visit('/', ['a=2', 'c=; Max-Age=0', 'd=; Expires=Thu, 01 Jan 1970 00:00:00 GMT']);
    assert.equal(await visit('/apis', [], { cookie: 'a=old; own=1' }), 'own=1; a=2');
  });

  it('neither go to another origin nor come from one', async () => {
    const [visit, other] = [await jar(), await echo()];
    await visit('/', ['a=1; Domain=127.0.0.1']);
    assert.equal(await visit(other.url, ['b=2']), '');
    assert.equal(await visit('/'), 'a=1');
  });

  it('are bounded in number and size', async () => {
    const visit = await jar();
    await visit('/', [...Array.from({ length: 60 }, (_, n) => `c${n}=1`), `d=${'x'.repeat(5000)}`]);
    assert.match(await visit('/'), /^c10=1; .*c59=1$/);
  });
});
