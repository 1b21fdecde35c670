import { selectClientAuthMethod } from '@modelcontextprotocol/client';
import type { StoredOAuthTokens } from '@modelcontextprotocol/client';
import type { HttpLaunch } from '../config/launch.ts';
import type { Credentials } from './credentials.ts';

/** Builds the request of RFC 7009, in which a client authenticates as it does for a token. */
export function revocationRequest(
  { access_token, refresh_token }: StoredOAuthTokens,
  { client: registered, revocationMethods = [] }: Credentials,
  { oauth = {} }: HttpLaunch,
): RequestInit {
  const client = oauth.clientId
    ? { client_id: oauth.clientId, client_secret: oauth.clientSecret }
    : (registered ?? { client_id: '' });
  const { client_id: id, client_secret: secret = '' } = client;
  const method = selectClientAuthMethod(client, revocationMethods);
  const body = new URLSearchParams({ token: refresh_token ?? access_token });
  if (method === 'client_secret_basic') {
    const authorization = `Basic ${Buffer.from(`${id}:${secret}`).toString('base64')}`;
    return { method: 'POST', headers: { authorization }, body };
  }
  body.set('client_id', id);
  if (method === 'client_secret_post') body.set('client_secret', secret);
  return { method: 'POST', body };
}
