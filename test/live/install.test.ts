// Installs the command line as its users do, and runs it outside the checkout.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import manifest from '../../package.json' with { type: 'json' };
import { ROOT, run } from '../../scripts/processes.ts';
import { condaPackage } from '../../scripts/programs.ts';
import { runExamples } from '../support/cli/examples.ts';
import { commandLine } from '../support/cli/program.ts';
import { copyExamples } from '../support/editor/workbench.ts';
import { pdf } from '../support/files/documents.ts';
import { onlyOn, scratch, writeFiles } from '../support/scratch.ts';
import { weather } from '../support/servers/entries.ts';

/** A git URL gives the last commit, and not the working tree. */
const commit = () =>
  execFileSync('git', ['rev-parse', 'HEAD'], { cwd: ROOT, encoding: 'utf8' }).trim();

const SOURCES = {
  async "npm pack's tarball"(env: NodeJS.ProcessEnv) {
    const folder = scratch();
    await run(['npm', 'pack', '--silent', '--pack-destination', folder], { env });
    return path.join(folder, `rootbound-${manifest.version}.tgz`);
  },
  'a local git URL': () => Promise.resolve(`git+${pathToFileURL(ROOT).href}#${commit()}`),
};

describe('the installed command line', function () {
  this.timeout(900_000);

  for (const [name, sourceOf] of Object.entries(SOURCES))
    it(`runs the examples on Node 20.19, from ${name}`, async function () {
      onlyOn(this, 'linux', 'darwin');
      const node = path.join(await condaPackage('nodejs', '20.19'), 'bin');
      const env = { ...process.env, PATH: `${node}:${process.env.PATH!}` };
      const prefix = scratch();
      const install = ['install', '--global', '--prefix', prefix, '--loglevel=error'];
      await run(['npm', ...install, await sourceOf(env)], { cwd: prefix, env });

      const folder = copyExamples((await weather()).url);
      const program = ['env', `PATH=${env.PATH}`, path.join(prefix, 'bin/rootbound')];
      const cli = await commandLine({ folder, program });
      await runExamples(cli, ['--config', '.vscode/mcp.json']);

      // These need ripgrep, the reader's thread, the broker and its native module.
      writeFiles(folder, { 'report.pdf': pdf('Quarterly figures') });
      cli.model.play(
        {
          calls: [
            ['search_files', { query: 'Quarterly' }],
            ['run_command', { command: 'rm README.md' }],
          ],
        },
        ({ results }) => ({ text: results.join('\n') }),
      );
      const config = ['--config', '.vscode/mcp.json', '--allow', 'workspace/run_command'];
      const { stdout } = await cli.run(['run', ...config, 'Tidy up']);
      assert.match(stdout, /report\.pdf.*Quarterly figures[^]*deleted "README\.md"/);
      assert.doesNotMatch(stdout, /slower/);
      await cli.run(['undo']);
      assert.equal(
        cli.read('README.md'),
        fs.readFileSync(path.join(ROOT, 'examples/README.md'), 'utf8'),
      );
    });
});
