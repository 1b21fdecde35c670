// The rules of a macOS profile that go by a file's name. Seatbelt cannot look at contents or hold a
// change back, so it refuses every write that Linux's broker would have to judge.
import path from 'node:path';
import { escapeRegExp } from '../base/escape-regexp.ts';
import { statOf } from '../base/real-paths.ts';
import { SECRET_FILES, TEMPLATE_WORDS } from '../base/secret-files.ts';
import type { SandboxPlan } from './plan.ts';
import { RUNNABLE_NAMES, UNSEARCHED } from './protected-paths.ts';
import { referencesIn } from './runnable/runnable-files.ts';

const WRITES = 'file-write* file-write-create file-write-unlink';
const EDITOR_NAMES = [...RUNNABLE_NAMES.filter((name) => name !== '.git'), '*.code-workspace'];
/** No repository can be made without the first two, so none can be made at all. */
const GIT_NAMES = ['.git', 'HEAD', 'commondir'];
const RUN_IN_A_REPOSITORY = [
  ...['config', 'config.worktree', 'commondir', 'hooks', 'modules', 'worktrees'],
  ...['rebase-merge', 'sequencer'],
];

/** The last rule that matches decides, so these go after every rule that allows writing. */
export function rulesByName(plan: SandboxPlan): string[] {
  const { write, own, searched, shown, git, runnable } = plan;
  const shared = write.filter((place) => !own.includes(place));
  const repositories = runnable.entries.filter(
    (entry) => git && path.basename(entry) === '.git' && statOf(entry)?.isDirectory(),
  );
  const inOpenRepository = repositories.map((folder) => `(require-not ${below(folder)})`);
  const deny = (...filters: string[]): string =>
    `(deny ${WRITES} (require-all ${filters.join(' ')}))`;
  const watched = runnable.watches.flatMap(({ folder, patterns }) =>
    patterns.filter((glob) => !glob.startsWith('!')).map((glob) => watchedBy(folder, glob)),
  );
  return [
    ...shared.map((place) => deny(below(place, EDITOR_NAMES))),
    // A repository that was built in the private home could be moved or linked into the workspace.
    ...(shared.length > 0 ? write : []).map((place) =>
      deny(below(place, GIT_NAMES), ...inOpenRepository),
    ),
    ...repositories.map((folder) => deny(below(folder, [...RUN_IN_A_REPOSITORY, '.git']))),
    ...[
      ...referencesIn(runnable).map(({ target }) => target),
      ...runnable.watchedPrograms,
      ...runnable.programsOnPath,
    ].map((file) => deny(`(subpath ${JSON.stringify(file)})`)),
    ...watched.map((filter) => deny(filter)),
    ...searched.map((root) => {
      const exceptions = [
        below(root, UNSEARCHED),
        regex(`[/._-](${TEMPLATE_WORDS.join('|')})(\\.env)?$|\\.pub$`),
        '(vnode-type DIRECTORY)',
        ...shown.map((file) => `(literal ${JSON.stringify(file)})`),
      ];
      const secrets = regex(
        `^${escapeRegExp(root)}/(.*/)?(${SECRET_FILES.map(anyCase).join('|')})$`,
      );
      const except = exceptions.map((filter) => `(require-not ${filter})`);
      return `(deny file-read-data (require-all ${secrets} ${except.join(' ')}))`;
    }),
  ];
}

/** Matches what is in a folder or, with `names`, what has one of them at any depth and what that holds. */
function below(folder: string, names?: readonly string[]): string {
  const rest = names ? `(.*/)?(${names.map(anyCase).join('|')})(/.*)?$` : '';
  return regex(`^${escapeRegExp(folder)}/${rest}`);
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

function regex(source: string): string {
  return `(regex ${JSON.stringify(source)})`;
}
