// The rules of a macOS profile that go by a file's name. Seatbelt cannot look at contents or hold a
// change back, so it refuses every write that Linux's broker would have to judge.
import path from 'node:path';
import {
  DANGEROUS_FILES,
  getDangerousDirectories,
} from '@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-utils.js';
import { WordedError } from '../base/errors/errors.ts';
import { escapeRegExp } from '../base/escape-regexp.ts';
import { phrase } from '../base/l10n/phrase.ts';
import { ancestorsOf, statOf } from '../base/real-paths.ts';
import { SECRET_FILES, SECRET_FOLDERS, TEMPLATE_WORDS } from '../base/secret-files.ts';
import type { SandboxPlan } from './plan.ts';
import { RUNNABLE_NAMES, UNSEARCHED } from './protected-paths.ts';
import { referencesIn } from './runnable/runnable-files.ts';

/** As the runtime's source notes, sandbox-exec rejects a whole profile for one string of over 1,025 bytes. */
const MAX_STRING_BYTES = 1000;
const WRITES = 'file-write* file-write-create file-write-unlink';
const DIRECTORY = '(vnode-type DIRECTORY)';
const EDITOR_NAMES = [
  ...RUNNABLE_NAMES.filter((name) => name !== '.git'),
  '*.code-workspace',
].flatMap(foldedAlike);
const RUN_IN_A_REPOSITORY = [
  ...['config', 'config.worktree', 'commondir', 'hooks', 'modules', 'worktrees'],
  ...['rebase-merge', 'sequencer'],
].flatMap(foldedAlike);
const ANY_DEPTH = '(.*/)?';
const IN_PACKAGE = `${ANY_DEPTH}(node_modules|site-packages)/${ANY_DEPTH}`;
const WITH_CONTENTS = '(/.*)?$';

/** The last rule that matches decides, so these go after every rule that allows writing. */
export function rulesByName(plan: SandboxPlan): string[] {
  const { write, own, searched, runnable } = plan;
  const shared = write.filter((place) => !own.includes(place));
  const watched = runnable.watches.flatMap(({ folder, patterns }) =>
    patterns.filter((glob) => !glob.startsWith('!')).map((glob) => watchedBy(folder, glob)),
  );
  const referenced = [
    ...referencesIn(runnable).map(({ target }) => target),
    ...runnable.watchedPrograms,
    ...runnable.programsOnPath,
  ];
  // The runtime denies these names at any depth, but packages are published with a stray .idea or .vscode.
  const strays = [...DANGEROUS_FILES, ...getDangerousDirectories()];
  return [
    ...shared.flatMap((place) => rules(`allow ${WRITES}`, named(place, strays, IN_PACKAGE))),
    ...denyWrites([...plan.readOnly, ...plan.hidden, ...referenced].map(subpath)),
    ...shared.flatMap((place) =>
      denyWrites(named(place, EDITOR_NAMES), named(place, EDITOR_NAMES, IN_PACKAGE)),
    ),
    // A repository that was built in the private home could be moved or linked into the workspace.
    ...gitRules(shared.length > 0 ? write : [], plan),
    ...denyWrites(watched),
    ...searched.flatMap((root) => secretRules(root, plan.shown)),
  ];
}

/** No repository can be made without .git or a file called HEAD, so none can be made at all. */
function gitRules(places: readonly string[], { git, runnable }: SandboxPlan): string[] {
  const repositories = runnable.entries.filter(
    (entry) => git && path.basename(entry) === '.git' && statOf(entry)?.isDirectory(),
  );
  const open = repositories.map((folder) => regex(`^${escapeRegExp(folder)}/`));
  // Many projects have a folder called head, and pnpm makes a link to the package commondir.
  const harmless = [DIRECTORY, regex('/node_modules/commondir$')];
  return [
    ...places.flatMap((place) => [
      ...denyWrites(named(place, ['.git']), open),
      ...denyWrites(named(place, ['HEAD', 'commondir'], ANY_DEPTH, '$'), [...open, ...harmless]),
    ]),
    ...repositories.flatMap((folder) =>
      denyWrites(named(folder, [...RUN_IN_A_REPOSITORY, '.git'])),
    ),
  ];
}

/**
 * Unlike a mount, a pattern also covers files that are created later. The runtime's globs are of no use
 * here, because they have no exceptions, and read `[`, `*` and `?` in the root's own name as a pattern too.
 */
function secretRules(root: string, shown: readonly string[]): string[] {
  const exceptions = [...named(root, UNSEARCHED), ...shown.map(subpath)];
  const template = regex(`[/._-](${TEMPLATE_WORDS.join('|')})(\\.env)?$|\\.pub$`);
  const files = named(root, SECRET_FILES, ANY_DEPTH, '$');
  // A root that was renamed would take its secrets out of the reach of these rules.
  const pinned = [root, ...ancestorsOf(root)].map((each) => `(literal ${JSON.stringify(each)})`);
  return [
    ...rules('deny file-read-data', files, [...exceptions, template, DIRECTORY]),
    ...rules(`deny file-read-data ${WRITES}`, named(root, SECRET_FOLDERS), exceptions),
    `(deny file-write-unlink ${pinned.join(' ')})`,
  ];
}

function denyWrites(filters: readonly string[], exceptions?: readonly string[]): string[] {
  return rules(`deny ${WRITES}`, filters, exceptions);
}

/** Returns a rule for each filter, which holds where none of the exceptions does. */
function rules(
  action: string,
  filters: readonly string[],
  exceptions: readonly string[] = [],
): string[] {
  const unless = exceptions.map((filter) => ` (require-not ${filter})`).join('');
  return filters.map(
    (filter) => `(${action} ${unless ? `(require-all ${filter}${unless})` : filter})`,
  );
}

/** Returns as many filters as it takes to match these names below a folder. */
function named(
  folder: string,
  names: readonly string[],
  between = ANY_DEPTH,
  end = WITH_CONTENTS,
): string[] {
  const sourceOf = (group: string[]): string =>
    `^${escapeRegExp(folder)}/${between}(${group.join('|')})${end}`;
  const groups: string[][] = [];
  for (const name of names.map(anyCase)) {
    const last = groups.at(-1);
    if (last && fits(sourceOf([...last, name]))) last.push(name);
    else groups.push([name]);
  }
  return groups.map((group) => regex(sourceOf(group)));
}

/** Only the part of a glob before its first wildcard and a plain extension are used, which is wider. */
function watchedBy(folder: string, glob: string): string {
  const [start = ''] = glob.replace(/^\.\//, '').split(/[*?[{]/);
  const extension = /\.\w+$/.exec(glob.slice(start.length))?.[0] ?? '';
  return regex(`^${escapeRegExp(folder)}/${anyCase(start)}.*${anyCase(extension)}$`);
}

/** The disk ignores case, and Seatbelt's expressions have no flag for that. */
function anyCase(glob: string): string {
  return glob
    .split('*')
    .map((part) =>
      escapeRegExp(part).replace(
        /[a-z]/gi,
        (char) => `[${char.toLowerCase()}${char.toUpperCase()}]`,
      ),
    )
    .join('[^/]*');
}

/** APFS opens a new `.vſcode` as `.vscode`, because it folds case as Unicode does. */
function foldedAlike(name: string): string[] {
  const others: Record<string, string> = { s: '\u017f', k: '\u212a', fi: '\ufb01' };
  return name
    .split(/(s|k|fi)/)
    .map((part) => [part].concat(others[part] ?? []))
    .reduce((starts, parts) => starts.flatMap((start) => parts.map((part) => start + part)));
}

export function subpath(file: string): string {
  return `(subpath ${JSON.stringify(file)})`;
}

function regex(source: string): string {
  if (fits(source)) return `(regex ${JSON.stringify(source)})`;
  throw new WordedError(
    phrase('one of its folders has too long a path for the sandbox of macOS. Move that folder.'),
  );
}

function fits(text: string): boolean {
  return Buffer.byteLength(JSON.stringify(text)) <= MAX_STRING_BYTES;
}
