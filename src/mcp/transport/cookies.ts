// Load balancers pin a session to one machine with a cookie, so a connection keeps those that its
// server sets. They are held in memory and sent only to that origin, which makes the `Domain` and
// `Secure` attributes needless. The rest follows RFC 6265.

/** These are the least that the RFC asks a client to support. */
const MAX_COOKIES = 50;
const MAX_COOKIE_LENGTH = 4096;

interface Cookie {
  name: string;
  value: string;
  path: string;
  expires: number;
}

/** Returns a `fetch` with a cookie jar of its own, which serves only `origin`. */
export function withCookies(fetcher: typeof fetch, origin: string): typeof fetch {
  let jar: Cookie[] = [];
  return async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    if (url.origin !== origin) return fetcher(input, init);

    const headers = new Headers(init?.headers);
    const sent = jar
      .filter(({ path, expires }) => expires > Date.now() && isOnPath(url.pathname, path))
      .sort((a, b) => b.path.length - a.path.length);
    if (sent.length > 0) {
      // A cookie in the entry's own header gives way when the server has renewed it.
      const written = (headers.get('cookie')?.split(/;\s*/) ?? []).filter(
        (pair) => pair && !sent.some(({ name }) => name === splitPair(pair)[0]),
      );
      const pairs = sent.map(({ name, value }) => `${name}=${value}`);
      headers.set('cookie', [...written, ...pairs].join('; '));
    }

    const response = await fetcher(input, { ...init, headers });
    for (const cookie of response.headers.getSetCookie().flatMap((line) => parse(line, url) ?? []))
      jar = [
        ...jar.filter(({ name, path }) => name !== cookie.name || path !== cookie.path),
        cookie,
      ]
        .filter(({ expires }) => expires > Date.now())
        .slice(-MAX_COOKIES);
    return response;
  };
}

function parse(line: string, { pathname }: URL): Cookie | undefined {
  const [first = '', ...rest] = line.split(';');
  const [name, value] = splitPair(first);
  if (!name || !first.includes('=') || first.length > MAX_COOKIE_LENGTH) return undefined;
  const attributes = new Map(rest.map(splitPair).map(([key, text]) => [key.toLowerCase(), text]));
  const [path = '', maxAge = '', date = ''] = ['path', 'max-age', 'expires'].map((key) =>
    attributes.get(key),
  );
  const expires = /^-?\d+$/.test(maxAge) ? Date.now() + Number(maxAge) * 1000 : Date.parse(date);
  return {
    name,
    value,
    path: path.startsWith('/') ? path : pathname.slice(0, pathname.lastIndexOf('/')) || '/',
    expires: Number.isNaN(expires) ? Infinity : expires,
  };
}

function splitPair(pair: string): [name: string, value: string] {
  const [name = '', value = ''] = pair.split(/=(.*)/s);
  return [name.trim(), value.trim()];
}

function isOnPath(requested: string, path: string): boolean {
  return requested === path || requested.startsWith(path.endsWith('/') ? path : `${path}/`);
}
