export const SECRET_FOLDERS = ['.ssh', '.aws', '.gnupg'];

const SECRET_FILES = [
  ...['.env', '.env.*', '*.env', '.envrc', '.dev.vars'],
  ...[
    '*.pem',
    '*.key',
    '*.p12',
    '*.pfx',
    '*.jks',
    '*.keystore',
    'id_rsa',
    'id_dsa',
    'id_ecdsa',
    'id_ed25519',
  ],
  ...[
    '.npmrc',
    '.pypirc',
    '.netrc',
    '.pgpass',
    '.git-credentials',
    'credentials.json',
    '*.tfstate',
  ],
];

const SECRET = new RegExp(
  `^(${SECRET_FILES.join('|').replaceAll('.', '\\.').replaceAll('*', '.*')})$`,
  'is',
);
const TEMPLATE = /(^|\.)(example|sample|template|dist)(\.env)?$/i;

/** Whether a file, given by its path within a folder, is of a kind that holds secrets. */
export function isSecretFile(relative: string): boolean {
  const segments = relative.split(/[\\/]/);
  const name = segments.at(-1) ?? '';
  return (
    segments.some((segment) => SECRET_FOLDERS.includes(segment.toLowerCase())) ||
    (SECRET.test(name) && !TEMPLATE.test(name))
  );
}
