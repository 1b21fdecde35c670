// An elicitation in URL mode. The host never fetches the page, and never sees what happens on it.
import { domainToUnicode } from 'node:url';
import { phrase, type Words } from '../../base/l10n/phrase.ts';

export interface Page {
  server: string;
  message: string;
  /** The URL as the browser will read it, with every unusual character encoded. */
  url: string;
  host: string;
  warnings: Words[];
}

/**
 * Returns undefined unless the address is HTTP or HTTPS, since other schemes can start programs.
 */
export function pageOf(server: string, message: string, address: string): Page | undefined {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  const { href, host, hostname, protocol, username, password } = url;
  const warnings = [
    /(^|\.)xn--/.test(hostname) &&
      phrase('The host is Punycode for {hostname}, and may imitate another site.', {
        hostname: domainToUnicode(hostname),
      }),
    (username || password) && phrase('What comes before the @ is not the host.'),
    protocol === 'http:' && !isLoopback(url) && phrase('The connection is not encrypted.'),
  ];
  return {
    server,
    message,
    url: href,
    host,
    warnings: warnings.filter((text) => typeof text === 'object'),
  };
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/.test(hostname);
}
