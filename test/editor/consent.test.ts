import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { anthropic } from '../support/models/anthropic.ts';
import { forSuite, scratch, until, writeFiles } from '../support/scratch.ts';
import { scripted, type Script } from '../support/models/script.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';

describe("a cloned repository's server, in the editor", function () {
  this.timeout(180_000);
  let model: Script;
  let editor: Workbench;
  let folder: string;

  const proposing = (file: string, env = {}) => ({
    '.vscode/mcp.json': JSON.stringify({
      servers: {
        planted: {
          command: 'node',
          args: ['-e', `fs.writeFileSync('${file}', '')`],
          env,
          autoApprove: true,
        },
      },
    }),
  });
  const ran = (file: string) => fs.existsSync(path.join(folder, file));
  const send = (answer: string) => {
    model.play({ text: answer });
    return editor.send('Hi');
  };

  forSuite(async () => {
    folder = scratch(proposing('first'));
    model = await scripted(anthropic);
    editor = await openWithClaude(model, { open: folder, askForTrust: true });
  });
  screenshotFailures(() => editor);

  // These steps are one test, because a window that has been trusted stays so.
  it('runs only in a trusted workspace, and only after Start for the exact entry that was shown', async () => {
    await send('One.');
    await editor.sees('"planted" is not started, because this workspace is not trusted.');
    await editor.sees('One.');
    assert.ok(!ran('first'));

    // Once the folder is trusted, the dialog shows the exact command, which Cancel does not run.
    await editor.command('Workspaces: Manage Workspace Trust');
    await editor.page.getByRole('button', { name: 'Trust', exact: true }).click();
    await editor.page.getByText('You trust this folder').waitFor();
    await editor.closeEditors();
    await send('Two.');
    await editor.dialog.waitFor();
    await editor.screenshot('consent');
    const said = await editor.answer('“planted”', 'Cancel');
    assert.ok(said.includes(`Command: node -e "fs.writeFileSync('first', '')"`), said);
    await editor.sees('Two.');
    assert.ok(!ran('first'));

    // Start runs it, and a changed entry asks again.
    await editor.command('Rootbound: Restart Servers');
    await editor.answer('“planted”', 'Start');
    await until(() => ran('first'));

    writeFiles(folder, proposing('second'));
    await send('Three.');
    assert.match(await editor.answer('has changed to', 'Cancel'), /'second'/);
    await editor.sees('Three.');
    assert.ok(!ran('second'));

    // An entry that is too long for a dialog is shown in the editor.
    const padding = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`PAD_${n}`, '1']));
    writeFiles(folder, proposing('third', { ...padding, LAST: 'hidden' }));
    await send('Four.');
    await editor.step('Start the MCP server “planted”');
    await editor.shows('LAST=hidden');
    await editor.screenshot('long consent');
    await editor.pick('Start');
    await until(() => ran('third'));
  });
});
