import assert from 'node:assert/strict';
import { withEntraMetadataMended } from '../../../src/mcp/oauth/entra.ts';
import { startHost, type Options } from '../../support/host.ts';
import { guardedServer } from '../../support/servers/oauth.ts';
import type { ScriptedCall } from '../../support/models/script.ts';

const CALL: ScriptedCall = ['s__get_weather', { latitude: 1, longitude: 2 }];
const browse: Options['signIn'] = async ({ url }) => (await fetch(url)).ok;

async function start(signIn = browse) {
  const server = await guardedServer();
  const host = await startHost({ servers: { s: { url: server.url } }, signIn });
  return { server, host, seen: server.seen };
}

describe('signing in', () => {
  it('happens once, outlasts a restart, and keeps the token out of the chat', async () => {
    const { host, seen } = await start();
    assert.match((await host.call(...CALL)).text, /\{"token":"\[REDACTED\]"\}/);
    await host.servers.reset();
    assert.equal((await host.call(...CALL)).outcome, 'ok');
    assert.deepEqual(seen, {
      registrations: 1,
      signIns: ['read'],
      refreshes: 0,
      revocations: 0,
      calls: 2,
    });
  });

  it('refreshes a rotating token once for three parallel calls, and registers anew after invalid_client', async () => {
    const { host, server, seen } = await start();
    await host.call(...CALL);
    server.expireTokens();
    host.settings.readOnlyTools = ['s/*'];
    await host.turn({ calls: [CALL, CALL, CALL] }, { text: 'Done.' });
    assert.deepEqual([seen.refreshes, seen.calls, seen.signIns.length], [1, 4, 1]);

    server.expireTokens();
    server.clients.clear();
    assert.equal((await host.call(...CALL)).outcome, 'ok');
    assert.deepEqual([seen.registrations, seen.signIns.length], [2, 2]);
  });

  it('steps up for a call that needs more, and keeps the scopes that it had', async () => {
    const { host, server, seen } = await start();
    server.policy.callScope = 'write';
    assert.equal((await host.call(...CALL)).outcome, 'ok');
    assert.deepEqual([seen.signIns, seen.calls], [['read', 'read write'], 1]);
  });

  it('keeps its scopes through a refresh and a restart, when the issuer does not repeat them', async () => {
    const { host, server, seen } = await start();
    Object.assign(server.policy, { repeatsScope: false, callScope: 'write' });
    await host.call(...CALL);
    server.expireTokens();
    await host.call(...CALL);
    await host.servers.reset();
    server.policy.callScope = 'admin';
    assert.equal((await host.call(...CALL)).outcome, 'ok');
    assert.equal(seen.signIns.at(-1), 'read write admin');
  });

  it('does not show a refusal that lacks the name which its issuer promises', async () => {
    const { host, server } = await start();
    Object.assign(server.policy, { namesIssuer: false, error: 'access_denied' });
    await host.turn({ text: 'Hi.' });
    assert.match(host.notices().join(), /signing in failed: .*[Ii]ssuer/);
    assert.doesNotMatch(host.notices().join(), /access_denied/);
  });

  it('revokes a token with the authentication that its client has', async () => {
    const { host, server, seen } = await start();
    server.policy.secret = { client_secret: 'dummy-secret', client_secret_expires_at: 0 };
    await host.call(...CALL);
    await host.servers.named('s')!.signOut();
    assert.equal(seen.revocations, 1);
  });

  it("registers anew once its client's secret has expired", async () => {
    const { host, server, seen } = await start();
    server.policy.secret = { client_secret: 'dummy-secret', client_secret_expires_at: 2 ** 32 };
    await host.call(...CALL);
    for (const [slot, stored] of host.vault)
      host.vault.set(slot, stored.replace(String(2 ** 32), '1'));
    server.policy.secret = { client_secret: 'dummy-secret-2', client_secret_expires_at: 0 };
    server.policy.callScope = 'write';
    assert.equal((await host.call(...CALL)).outcome, 'ok');
    assert.equal(seen.registrations, 2);
  });

  it('refuses a code that claims another issuer', async () => {
    const { host, server } = await start();
    server.policy.claimedIssuer = 'https://other.example';
    await host.turn({ text: 'Hi.' });
    assert.match(host.notices().join(), /signing in failed: .*[Ii]ssuer/);
    assert.doesNotMatch([...host.vault.values()].join(), /access_token/);
  });

  for (const [what, policy, said] of [
    ['an issuer that does not declare PKCE', { pkce: false }, /does not declare PKCE/],
    ["the issuer's refusal", { error: 'access_denied' }, /refused \(access_denied\)/],
    [
      'a refusal that claims another issuer',
      { error: 'access_denied', claimedIssuer: 'https://other.example' },
      /another issuer answered/,
    ],
  ] as const) {
    it(`names ${what}`, async () => {
      const { host, server } = await start();
      Object.assign(server.policy, policy);
      await host.turn({ text: 'Hi.' });
      assert.match(host.notices().join(), said);
    });
  }

  it('ignores a visit with the wrong state', async () => {
    const { host } = await start(async (page, signal) => {
      const redirect = new URL(page.url).searchParams.get('redirect_uri')!;
      assert.equal((await fetch(`${redirect}?code=planted&state=guess`)).status, 400);
      return browse(page, signal);
    });
    assert.equal((await host.call(...CALL)).outcome, 'ok');
  });

  it('is not asked for again once turned down', async () => {
    let asked = 0;
    const { host } = await start(() => Promise.resolve(++asked < 0));
    await host.turn({ text: 'A.' });
    await host.turn({ text: 'B.' });
    assert.deepEqual([asked, host.events('notice').map(({ remedy }) => remedy)], [1, ['signIn']]);
  });

  it('is undone by signing out, which revokes the token', async () => {
    const { host, seen } = await start();
    await host.call(...CALL);
    await host.servers.named('s')!.signOut();
    assert.deepEqual([host.vault.size, seen.revocations], [0, 1]);
    assert.match((await host.call(...CALL)).text, /There is no tool/);
    await host.servers.ready('s', true);
    assert.equal((await host.call(...CALL)).outcome, 'ok');
  });
});

describe('an issuer that departs from the specification', () => {
  type Policy = Partial<Awaited<ReturnType<typeof guardedServer>>['policy']>;
  async function startWith(policy: Policy, oauth?: object, options: Options = {}) {
    const server = await guardedServer();
    Object.assign(server.policy, policy);
    const servers = { s: { url: server.url, oauth } };
    return { server, host: await startHost({ servers, signIn: browse, ...options }) };
  }

  for (const registration of ['absent', 'forbidden'] as const) {
    it(`with its registration ${registration} takes a token, which is kept and hidden`, async () => {
      let asked = 0;
      const { host, server } = await startWith({ registration }, undefined, {
        askCredentials: () => (
          asked++,
          Promise.resolve({ type: 'token', token: 'dummy-token-1234' })
        ),
      });
      server.access.set('dummy-token-1234', 'read');
      assert.match((await host.call(...CALL)).text, /"token":"\[REDACTED\]"/);
      await host.servers.reset();
      assert.deepEqual([(await host.call(...CALL)).outcome, asked], ['ok', 1]);
    });

    it(`with its registration ${registration} says what it needs when nothing is entered`, async () => {
      const { host } = await startWith({ registration });
      await host.turn({ text: 'Hi.' });
      assert.match(
        host.notices().join(),
        /needs a token or the client id.*"clientId".*http:\/\/127\.0\.0\.1:\d+\/callback.*"headers"/,
      );
    });
  }

  it("takes the client id of the user's own app, and refreshes with it", async () => {
    const { host, server } = await startWith({ registration: 'absent' }, undefined, {
      askCredentials({ redirects: [, redirect] }) {
        server.clients.set('mine', [redirect!]);
        return Promise.resolve({
          type: 'client',
          id: 'mine',
          secret: undefined,
          redirect: redirect!,
        });
      },
    });
    await host.call(...CALL);
    server.expireTokens();
    assert.equal((await host.call(...CALL)).outcome, 'ok');
    assert.deepEqual([server.seen.signIns.length, server.seen.refreshes], [1, 1]);
  });

  it('gets localhost when it refuses 127.0.0.1, or when the entry says so', async () => {
    for (const [policy, oauth] of [
      [{ registration: 'localhost' }],
      [{}, { callbackHost: 'localhost' }],
    ] as const) {
      const { host, server } = await startWith(policy, oauth);
      assert.equal((await host.call(...CALL)).outcome, 'ok');
      assert.match([...server.clients.values()].join(), /^http:\/\/localhost:\d+\/callback$/);
    }
  });

  for (const [policy, key, value] of [
    [{ pkce: false }, 'assumePkce', true],
    [{ takesResource: false }, 'sendResource', false],
  ] as const) {
    it(`works only with "${key}", which the error names`, async () => {
      const refused = (await startWith(policy)).host;
      await refused.turn({ text: 'Hi.' });
      assert.match(refused.notices().join(), new RegExp(`add "${key}": ${value}`));
      const { host, server } = await startWith(policy, { [key]: value });
      await host.call(...CALL);
      server.expireTokens();
      assert.deepEqual([(await host.call(...CALL)).outcome, server.seen.refreshes], ['ok', 1]);
    });
  }

  it("has its metadata mended only at Entra's own hosts", async () => {
    const read = async (origin: string): Promise<unknown> => {
      const url = new URL(`${origin}/common/v2.0/.well-known/openid-configuration`);
      const sent = Response.json({ issuer: `${origin}/{tenantid}/v2.0` });
      return (await withEntraMetadataMended(url, sent)).json();
    };
    assert.deepEqual(await read('https://login.microsoftonline.com'), {
      issuer: 'https://login.microsoftonline.com/common/v2.0',
      code_challenge_methods_supported: ['S256'],
    });
    const other = 'https://login.microsoftonline.com.example';
    assert.deepEqual(await read(other), { issuer: `${other}/{tenantid}/v2.0` });
  });
});
