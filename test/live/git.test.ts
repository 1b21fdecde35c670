import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { inEnglish } from '../../src/base/l10n/phrase.ts';
import { startHost } from '../support/host.ts';
import { scratch } from '../support/scratch.ts';
import { onlineMachine } from './runtimes.ts';

describe('uvx mcp-server-git, confined and with the network off', function () {
  this.timeout(600_000);

  it('reads a repository, and commits only once it has git writes', async () => {
    const repo_path = scratch({ 'a.txt': 'a' });
    const git = (...args: string[]) =>
      execFileSync('git', args, { cwd: repo_path, encoding: 'utf8' });
    git('init', '--quiet');
    const entry = (git: boolean) => ({
      git: { command: 'uvx', args: ['mcp-server-git'], access: { network: false, git } },
    });
    const host = await startHost({
      folders: [repo_path],
      servers: entry(false),
      machine: await onlineMachine(),
    });
    await host.servers.start(host.agent.signal);
    await host.servers.all[0]!.start();

    assert.match(
      (await host.call('git__git_status', { repo_path })).text,
      /a\.txt/,
      host.log.join('\n'),
    );
    await host.call('git__git_add', { repo_path, files: ['a.txt'] });
    assert.deepEqual(
      [git('ls-files'), inEnglish(host.events('result').at(-1)!.lacked!)],
      ['', 'write to git'],
    );

    host.settings.servers = entry(true);
    await host.call('git__git_add', { repo_path, files: ['a.txt'] });
    await host.call('git__git_commit', { repo_path, message: '最初' });
    assert.deepEqual(
      [git('log', '--format=%s'), host.servers.all[0]?.confinementStatus],
      ['最初\n', 'confined'],
    );
  });
});
