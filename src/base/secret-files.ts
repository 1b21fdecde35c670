import picomatch from 'picomatch';
import { withoutAliases } from './windows/names.ts';

export const SECRET_FOLDERS = ['.ssh', '.aws', '.gnupg', '.kube', '.password-store'];

export const SECRET_FILES = [
  ...[
    '.env',
    '.env.*',
    '.env-*',
    '.env_*',
    '*.env',
    '.envrc',
    '.envrc.*',
    '.dev.vars',
    '.dev.vars.*',
  ],
  ...['*.pem', '*.key', '*.p8', '*.p12', '*.pfx', '*.ppk', '*.jks', '*.keystore', '*.kdbx'],
  ...['id_rsa*', 'id_dsa*', 'id_ecdsa*', 'id_ed25519*', 'ssh_host_*_key'],
  ...[
    '.npmrc',
    '.pypirc',
    '.netrc',
    '_netrc',
    '.pgpass',
    '.my.cnf',
    '.htpasswd',
    '.git-credentials',
  ],
  ...[
    '.s3cfg',
    '.boto',
    '.vault-token',
    '.dockercfg',
    '.terraformrc',
    'kubeconfig',
    '*.kubeconfig',
  ],
  ...['credentials.json', '.credentials.json', '*_credentials.json', 'credentials.tfrc.json'],
  ...['client_secret*.json', 'service-account*key*.json', 'serviceAccountKey.json'],
  ...['sftp.json', 'sftp-config.json', '.ftpconfig', '.remote-sync.json', '.esmtprc', '.msmtprc'],
  ...['*.tfstate', 'secret*.tfvars'],
  // These names are ordinary, except in the folder of the program that keeps its tokens in them.
  ...['.docker/config.json', '.cargo/credentials*', '.gem/credentials', '.streamlit/secrets.toml'],
  ...['gh/hosts.yml', 'gcloud/*.db', '.azure/*token*', '.composer/auth.json'],
];

let matcher: picomatch.Matcher | undefined;
/** The globs are compiled into one matcher, because it runs on every file of a workspace. */
const isListed = (file: string): boolean =>
  (matcher ??= picomatch(`{${SECRET_FILES.join(',')}}`, { dot: true, nocase: true }))(file);
export const TEMPLATE_WORDS = ['example', 'sample', 'template', 'dist'];
const HARMLESS = new RegExp(
  `(^|[/._-])(${TEMPLATE_WORDS.join('|')})(\\.env)?$|(^|/)id_[^/]*\\.pub$`,
  'i',
);

/** What editors, tools and people add to the name of a copy. */
const COPY_SUFFIX =
  /(~|#|[._-](bak|backup|old|orig|save|sw[a-p]|tmp|\d+)| copy( \d+)?| \(\d+\)| - (Copy|コピー)|のコピー)$/i;

/**
 * Whether a file, given by its path within a folder, is of a kind that holds secrets, or a copy of
 * one.
 */
export function isSecretFile(relative: string): boolean {
  const file = relative.replaceAll('\\', '/');
  const opened = withoutAliases(file);
  return isSecretPath(file) || (opened !== file && isSecretPath(opened));
}

function isSecretPath(file: string): boolean {
  if (file.split('/').some(isSecretFolder)) return true;
  const originals = [file];
  for (let name = file; COPY_SUFFIX.test(name);) {
    name = name.replace(COPY_SUFFIX, '');
    // Vim puts a dot before the name of its copy, and Emacs a `#`.
    originals.push(name, name.replace(/(^|\/)[.#](?=[^/]*$)/, '$1'));
  }
  return (
    originals.some((name) =>
      [1, 2].some((depth) => isListed(name.split('/').slice(-depth).join('/'))),
    ) && !originals.some((name) => HARMLESS.test(name))
  );
}

export function isSecretFolder(name: string): boolean {
  return SECRET_FOLDERS.includes(name.toLowerCase());
}

/** Whether a secret file is one from which a project takes its variables. */
export function isEnvFile(file: string): boolean {
  return /(^|[\\/])(\.env([._-][^\\/]*)?|[^\\/]*\.env|\.dev\.vars(\.[^\\/]*)?)$/i.test(file);
}
