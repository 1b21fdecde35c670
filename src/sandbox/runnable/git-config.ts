// Reads git's configuration files, to tell settings that only describe a repository from those that
// make git run a program.

export interface Setting {
  /** The section and the name in lower case, with any subsection between them, as git prints it. */
  key: string;
  /** The value as it is written, with its quotes and any comment. */
  value: string;
}

const COMMENT = /^[ \t]*([#;].*)?$/s;
const SECTION = /^\s*\[([a-z\d.-]+)(?:\s+"((?:[^"\\]|\\.)*)")?\](.*)$/is;
const PLAIN_SECTION = /^[ \t]*\[[a-z\d-]+( "[^"\\]*")?\][ \t]*([#;].*)?$/is;
const CONTINUATION = /\\\r?\n/g;
const VARIABLE = /^[ \t]*([a-z][a-z\d-]*)[ \t]*(?:=[ \t]*(.*))?$/is;

/** These are what git and libgit2 write when they create, clone, branch and track. */
const DESCRIPTIVE = [
  /^core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks)$/,
  /^core\.(precomposeunicode|autocrlf|safecrlf|eol|quotepath|longpaths|sparsecheckout(cone)?)$/,
  /^extensions\.(objectformat|refstorage|worktreeconfig|relativeworktrees)$/,
  /^(user\.(name|email)|init\.defaultbranch|pull\.(rebase|ff)|push\.(default|autosetupremote))$/,
  /^(index\.sparse|gc\.auto|advice\.\w+|lfs\.repositoryformatversion|submodule\.(.+\.)?active)$/,
  /^remote\..+\.(fetch|tagopt|mirror)$/,
  /^branch\..+\.(merge|rebase|description|vscode-merge-base)$/,
];
const ADDRESSES = /^(remote\..+\.(push)?url|submodule\..+\.url|branch\..+\.(push)?remote)$/;
/** Git runs a helper for `ext::…` and for a scheme that it does not know, and ssh reads `-…` as an option. */
const PLAIN_ADDRESS = /^(?!-|.*(::|["\\]))((https?|ssh|git|file):\/\/.*|(?!.*:\/\/).*)$/s;

const COMMANDS = [
  /^core\.(fsmonitor|sshcommand|gitproxy|askpass|pager|editor)$/,
  /^(filter\..+\.(clean|smudge|process)|diff\.(external|.+\.(textconv|command))|merge\..+\.driver)$/,
  /^(credential\.(.+\.)?helper|gpg\.(.+\.)?program|hook\..+\.command)$/,
];

/**
 * `isPlain` is false if a line has a form that git itself never writes, such as a continued one. Git
 * may then read the file differently.
 */
export function parseGitConfig(text: string): { settings: Setting[]; isPlain: boolean } {
  const clean = text.replace(/^\ufeff/, '');
  const lines = clean.split(/\r?\n/);
  const isPlain =
    !/\0|\\\r?$/m.test(clean) &&
    lines.every((line) => [PLAIN_SECTION, VARIABLE, COMMENT].some((form) => form.test(line)));
  // A backslash continues a value but not a comment, so the text is read in both ways.
  const joined = isPlain ? [] : settingsIn(clean.replace(CONTINUATION, '').split(/\r?\n/));
  return { settings: [...settingsIn(lines), ...joined], isPlain };
}

function settingsIn(lines: readonly string[]): Setting[] {
  let section = '';
  return lines.flatMap((line) => {
    const [, heading, subsection, rest = line] = SECTION.exec(line) ?? [];
    if (heading) section = [heading.toLowerCase(), subsection ?? []].flat().join('.');
    const [, name, value = ''] = VARIABLE.exec(rest) ?? [];
    return name ? { key: `${section}.${name.toLowerCase()}`, value: value.trim() } : [];
  });
}

/** Whether every setting that `after` adds to `before` is known to run nothing. */
export function addsNothingToRun(
  before: string,
  after: string,
  isAllowedWorktree: (written: string) => boolean,
): boolean {
  const [old, current] = [parseGitConfig(before), parseGitConfig(after)];
  // Renaming a branch takes its settings along, whichever tool has written them.
  const identify = ({ key, value }: Setting): string =>
    `${key.replace(/^branch\..*\./s, 'branch.')}\n${value}`;
  const known = new Set(old.settings.map(identify));
  const isHarmless = ({ key, value }: Setting): boolean =>
    (old.isPlain && known.has(identify({ key, value }))) ||
    DESCRIPTIVE.some((pattern) => pattern.test(key)) ||
    (ADDRESSES.test(key) && PLAIN_ADDRESS.test(value)) ||
    (key === 'core.worktree' && !/["\\#;]|^[~%]/.test(value) && isAllowedWorktree(value));
  return current.isPlain && current.settings.every(isHarmless);
}

export function isCommand({ key }: Setting): boolean {
  return COMMANDS.some((pattern) => pattern.test(key));
}

export function isInclude({ key }: Setting): boolean {
  return /^include(if\..+)?\.path$/.test(key);
}

/** Returns a value without its comment, quotes and escapes. */
export function unquoted({ value }: Setting): string {
  return value
    .replace(/\\(.)|"((?:[^"\\]|\\.)*)"|[#;].*/gs, (_, escaped?: string, quoted?: string) => {
      return escaped ?? quoted?.replace(/\\(.)/gs, '$1') ?? '';
    })
    .trim();
}
