// The three example tasks from the command line, for the built program and for an installed one.
import assert from 'node:assert/strict';
import { clothing, MINUTES, SHOPPING } from '../tasks.ts';
import type { commandLine } from './program.ts';

/** `config` gives the servers `basics` and `weather`, and the workspace has the minutes. */
export async function runExamples(cli: Awaited<ReturnType<typeof commandLine>>, config: string[]) {
  const tasks = [
    [MINUTES, []],
    [SHOPPING, ['--allow', 'basics/calculator']],
    [clothing(), ['--allow', 'weather/*']],
  ] as const;
  for (const [{ lines, question, answer }, allowed] of tasks) {
    cli.model.play(...lines);
    const { code, stdout, stderr } = await cli.run(['run', ...config, ...allowed, question]);
    assert.equal(code, 0, stderr);
    assert.match(stdout, answer);
  }
}
