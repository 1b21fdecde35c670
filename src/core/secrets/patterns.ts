// Finds secrets by their shape. docs/security.md has the measured misses and false alarms.
import { MAX_SECRET_LENGTH } from '../../base/redact.ts';
import { looksRandom, secrecyOf } from '../../base/secret-names.ts';
import { spansOf, type Span } from '../../base/spans.ts';
import { privateKeySpans } from './private-keys.ts';
import { secretlintSpans } from './secretlint.ts';

/** The prefixes of API keys for which secretlint has no rule. */
const PREFIXES = [
  ...['[rs]k_(?:live|test)_', 'whsec_', 'sk-', 'xai-', 'pplx-', 'r8_', 'tvly-', 'fc-', 'jina_'],
  ...['AIza', 'GOCSPX-', 'ya29\\.', 'do[opr]_v1_', 'sbp_', 'sb_secret_', 'sntry[su]_', 'ATATT3'],
  ...['pypi-AgE', 'PMAK-', 'xapp-', 'apify_api_', 'secret_', 'napi_', 'AGE-SECRET-KEY-1'],
];

/** A match counts only if it looks random, which sets a key apart from a README's `sk-your-key`. */
const TOKENS = [
  new RegExp(String.raw`(?<=^|[^\w-]|^-)(?:${PREFIXES.join('|')})[\w-]{20,}`, 'gm'),
  /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}/g,
  /\bBearer (?<secret>[\w.~+/-]{24,}=*)/dg,
  /\bAuthorization\W{1,5}Basic (?<secret>[A-Za-z\d+/]{16,}=*)/dgi,
  /discord(?:app)?\.com\/api\/webhooks\/\d+\/(?<secret>[\w-]{40,})/dg,
  /\b\d{8,10}:AA[\w-]{33}\b/g,
  /\bPrivate-Lines: \d+\s+(?<secret>(?:[A-Za-z\d+/=]+\r?\n)+)/dg,
  // A private key without its PEM lines still begins with the fixed bytes of its format: PKCS #8,
  // PKCS #1, SEC 1 or OpenSSH.
  /(?<![A-Za-z\d+/])(?:MII...IBADANBgkqhkiG9w0BAQEFAAS|MII...IBAAK|MC4CAQAwBQYDK2V|MIGHAgEAMBM|MHcCAQEEI|b3BlbnNzaC1rZXktdjE)[A-Za-z\d+/]{20,}={0,2}/g,
];

/** A PEM block that is itself encoded in base64, as in a kubeconfig. */
const ENCODED_PEM = /LS0tLS1CRUdJTi[A-Za-z\d+/]{60,}={0,2}/g;

/** The password in a URL of any scheme, with or without a user name. */
const ADDRESS = /:\/\/[\w.%~+-]{0,100}:(?<secret>[^\s/"'`<>\\]{1,200})@[\w[]/dg;
const PLACEHOLDER =
  /^(?:[$%{[(*].*|.*[{}].*|x+|\.+|(?:my|your)?[-_]?(?:pass(?:wd|word)?|pwd|secret|token))$/i;

/**
 * Matches a name that may be a secret's. It finds the keyword first and then looks behind for the
 * whole name, which is far faster than matching every name.
 */
const NAME = String.raw`(?:pass|pwd|secret|token|key|credential|jwt|_pat)[\w.-]{0,40}(?<=(?<![\w.:-])(?<name>[\w.-]{3,80}))`;
const ASSIGNMENTS = [
  // This matches `NAME=value` and `name: value`, unless the value starts a longer expression.
  String.raw`\\?["']? ?[=:] ?\\?["']?(?<secret>[\w+/~@#!%^*-]{8,400}={0,2})(?=$|[\s"'\x60,;&\\])`,
  // A quoted value can hold any punctuation, as in Django's SECRET_KEY or PHP's define().
  String.raw`["']?\s{0,20}(?:[=:]|=>|(?<=["']),)\s{0,20}(?<quote>["'])(?<secret>[^\s"'\\]{8,400})\k<quote>`,
].map((value) => new RegExp(NAME + value, 'dgim'));

/**
 * Sequences that can come right before a token and hide where it begins: a JSON escape, a URL
 * escape or an ANSI colour code.
 */
// eslint-disable-next-line no-control-regex
const ESCAPE = /\\[nrt]|%(?:0A|2[026C]|3[ADF])|(?:\x1b|\\u001b)\[[\d;]*m/gi;

/**
 * Every secret that the patterns find has 16 printable characters in a row or is in a URL, so other
 * text is not scanned.
 */
const WORTH_SCANNING = /[!-~]{16}|:\/\//;

/**
 * A pattern can take quadratic time, so a long text is scanned in pieces. No secret is longer than
 * the overlap between pieces.
 */
const PIECE = 32_000;

/**
 * This many texts without secrets are cached, because the same text is scanned several times in a
 * row: for the gate, the trace and the log.
 */
const RECENT = 16;
let recent: string[] = [];

export function secretSpans(text: string): Span[] {
  if (recent.includes(text) || !WORTH_SCANNING.test(text)) return [];
  const spans: Span[] = [];
  for (let start = 0; start === 0 || start + MAX_SECRET_LENGTH < text.length; start += PIECE) {
    for (const [from, to] of spansIn(text.slice(start, start + PIECE + MAX_SECRET_LENGTH)))
      spans.push([start + from, start + to]);
  }
  if (spans.length === 0 && text.length < PIECE) recent = [text, ...recent].slice(0, RECENT);
  return spans;
}

function spansIn(text: string): Span[] {
  // A long piece of pure base64, such as the middle of an image or an archive, cannot match any
  // pattern, so it is skipped.
  if (!WORTH_SCANNING.test(text) || (text.length > PIECE && !/[^A-Za-z\d+/=]/.test(text)))
    return [];
  const spaced = text.replace(ESCAPE, (escape) => ' '.repeat(escape.length));
  const matches = (pattern: RegExp, within: string, counts: (match: string) => boolean): Span[] =>
    spansOf(pattern, within).filter((span) => counts(within.slice(...span)));
  return [
    ...secretlintSpans(spaced),
    ...privateKeySpans(text),
    ...TOKENS.flatMap((pattern) => matches(pattern, spaced, looksRandom)),
    ...matches(ENCODED_PEM, text, (pem) => atob(pem.slice(0, 60)).includes('PRIVATE KEY')),
    ...matches(ADDRESS, text, (password) => !PLACEHOLDER.test(password)),
    ...assignedSecrets(spaced),
  ];
}

/**
 * Finds secrets that are assigned to a name. Source code names many things `token`, so a short
 * value counts only for a password or an environment variable.
 */
function assignedSecrets(text: string): Span[] {
  return ASSIGNMENTS.flatMap((pattern) => [...text.matchAll(pattern)]).flatMap(
    ({ groups, indices }) => {
      const { name = '', secret = '', quote } = groups ?? {};
      const minLength = /^[A-Z\d_]+$|[Pp]assw(or)?d$/.test(name) ? 8 : 16;
      // A value with no quotes and no digit may well be the name of a variable.
      const literal =
        (quote ?? /\d/.test(secret)) && !PLACEHOLDER.test(secret) && !secret.includes('://');
      const counts =
        literal &&
        secret.length >= minLength &&
        looksRandom(secret) &&
        secrecyOf(name) === 'secret';
      return counts && indices?.groups?.secret ? [indices.groups.secret] : [];
    },
  );
}
