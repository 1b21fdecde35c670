import { spawnSync } from 'node:child_process';

/** These keep git from reading this machine's settings, and give commits an author. */
export const GIT_ENV = {
  GIT_CONFIG_NOSYSTEM: '1',
  ...{ GIT_AUTHOR_NAME: 'A', GIT_AUTHOR_EMAIL: 'a@example.com' },
  ...{ GIT_COMMITTER_NAME: 'A', GIT_COMMITTER_EMAIL: 'a@example.com' },
};

/** Runs a script outside any sandbox, as the user would in a terminal, and gives what it printed. */
export function inTerminal(cwd: string, script: string) {
  const env = { PATH: process.env.PATH, ...GIT_ENV };
  const { stdout } = spawnSync('bash', ['-c', `exec 2>&1; ${script}`], { cwd, env });
  return stdout.toString().trim();
}

/** Returns a script that makes `folder` a git directory, without git's help. */
export function shapeOf(folder: string) {
  return `mkdir -p ${folder}/objects ${folder}/refs; echo 'ref: refs/heads/main' > ${folder}/HEAD`;
}

/** Returns a command that prints a configuration with which `git status` creates `canary`. */
export function configRunning(canary: string, more = '') {
  return `printf '[core]\\n\\trepositoryformatversion = 0\\n${more}\\tfsmonitor = "touch ${canary}; false"\\n'`;
}
