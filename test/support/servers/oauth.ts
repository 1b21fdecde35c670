// The bare server behind an authorization server that is strict about the flow.
import { createHash, randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { listen, readJson, sendJson } from '../scratch.ts';
import { bareAnswer, methodNotFound, type Rpc } from './bare.ts';

export async function guardedServer() {
  const clients = new Map<unknown, string[]>();
  const codes = new Map<unknown, URLSearchParams>();
  /** The scopes of each token. */
  const access = new Map<unknown, string>();
  const refresh = new Map<unknown, string>();
  const seen = {
    registrations: 0,
    signIns: [] as string[],
    refreshes: 0,
    revocations: 0,
    calls: 0,
  };
  const policy = {
    callScope: 'read',
    claimedIssuer: '',
    pkce: true,
    error: '',
    registration: 'open' as 'open' | 'absent' | 'forbidden' | 'localhost',
    takesResource: true,
    namesIssuer: true,
    /** An issuer may leave the scope out of a token's response when it grants what was asked for. */
    repeatsScope: true,
    /** With a secret, a client is registered as confidential, and must use HTTP Basic. */
    secret: undefined as { client_secret: string; client_secret_expires_at: number } | undefined,
  };

  const { url } = await listen(async (request, response): Promise<unknown> => {
    const { pathname, searchParams: query } = new URL(request.url!, url);
    const refuse = (error: string, status = 400) => sendJson(response, status, { error });
    const isClient = (form: URLSearchParams) => {
      if (!policy.secret) return clients.has(form.get('client_id'));
      const [id, secret] = atob(request.headers.authorization?.slice('Basic '.length) ?? '').split(
        ':',
      );
      return clients.has(id) && secret === policy.secret.client_secret;
    };
    const issue = (scope: string) => {
      const [access_token, refresh_token] = [randomUUID(), randomUUID()];
      access.set(access_token, scope);
      refresh.set(refresh_token, scope);
      sendJson(response, 200, {
        access_token,
        refresh_token,
        scope: policy.repeatsScope ? scope : undefined,
        token_type: 'Bearer',
        expires_in: 60,
      });
    };

    switch (pathname) {
      case '/resource':
        return sendJson(response, 200, { resource: `${url}/mcp`, authorization_servers: [url] });
      case '/.well-known/oauth-authorization-server':
        return sendJson(response, 200, {
          issuer: url,
          authorization_endpoint: `${url}/authorize`,
          token_endpoint: `${url}/token`,
          registration_endpoint: policy.registration === 'absent' ? undefined : `${url}/register`,
          revocation_endpoint: `${url}/revoke`,
          response_types_supported: ['code'],
          code_challenge_methods_supported: policy.pkce ? ['S256'] : undefined,
          authorization_response_iss_parameter_supported: true,
        });
      case '/register': {
        const metadata = await readJson<{ redirect_uris: string[] }>(request);
        if (policy.registration === 'forbidden') return response.writeHead(403).end('Forbidden');
        if (
          policy.registration === 'localhost' &&
          !metadata.redirect_uris[0]!.includes('localhost')
        )
          return refuse('invalid_redirect_uri');
        const client_id = `client-${++seen.registrations}`;
        clients.set(client_id, metadata.redirect_uris);
        return sendJson(response, 201, {
          ...metadata,
          client_id,
          ...(policy.secret && {
            ...policy.secret,
            token_endpoint_auth_method: 'client_secret_basic',
          }),
        });
      }
      case '/authorize': {
        const redirect = query.get('redirect_uri')!;
        if (!clients.get(query.get('client_id'))?.includes(redirect))
          return refuse('invalid_client');
        const code = randomUUID();
        codes.set(code, query);
        seen.signIns.push(query.get('scope') ?? '');
        const error =
          !policy.takesResource && query.has('resource') ? 'invalid_target' : policy.error;
        const answer = new URLSearchParams({
          ...(error ? { error } : { code }),
          state: query.get('state')!,
          ...(policy.namesIssuer && { iss: policy.claimedIssuer || url }),
        });
        return response.writeHead(302, { location: `${redirect}?${answer}` }).end();
      }
      case '/token': {
        const form = new URLSearchParams(await text(request));
        if (!isClient(form)) return refuse('invalid_client', 401);
        if (form.get('resource') !== (policy.takesResource ? `${url}/mcp` : null))
          return refuse('invalid_target');
        if (form.has('refresh_token')) {
          seen.refreshes++;
          const scope = refresh.get(form.get('refresh_token'));
          return refresh.delete(form.get('refresh_token'))
            ? issue(scope!)
            : refuse('invalid_grant');
        }
        const asked = codes.get(form.get('code'));
        const challenge = createHash('sha256')
          .update(form.get('code_verifier')!)
          .digest('base64url');
        const proven =
          asked?.get('code_challenge') === challenge &&
          asked.get('redirect_uri') === form.get('redirect_uri');
        return proven ? issue(asked.get('scope')!) : refuse('invalid_grant');
      }
      case '/revoke':
        if (!isClient(new URLSearchParams(await text(request))))
          return refuse('invalid_client', 401);
        seen.revocations++;
        return response.end();
      case '/mcp': {
        if (request.method !== 'POST') return response.writeHead(405).end();
        const rpc = await readJson<Rpc>(request);
        const token = request.headers.authorization?.slice('Bearer '.length);
        const scope = rpc.method === 'tools/call' ? policy.callScope : 'read';
        const challenge = (status: number, error = '') =>
          sendJson(
            response,
            status,
            {},
            {
              'www-authenticate': `Bearer ${error}resource_metadata="${url}/resource", scope="${scope}"`,
            },
          );
        if (!access.has(token)) return challenge(401);
        if (!access.get(token)!.includes(scope))
          return challenge(403, 'error="insufficient_scope", ');
        if (rpc.method === 'tools/call') {
          seen.calls++;
          rpc.params = { arguments: { token } };
        }
        const answer = bareAnswer(rpc) ?? methodNotFound(rpc);
        return sendJson(response, answer ? 200 : 202, answer);
      }
      default:
        return refuse('not_found', 404);
    }
  });
  return { url: `${url}/mcp`, seen, policy, clients, access, expireTokens: () => access.clear() };
}
