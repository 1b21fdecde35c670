import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { anthropic } from '../support/models/anthropic.ts';
import { ALLOW_ALL } from '../support/host.ts';
import { defer, forSuite, onlyOn, scratch, until } from '../support/scratch.ts';
import { scripted, type Script } from '../support/models/script.ts';
import { rogue } from '../support/servers/entries.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';

describe('a workspace that changes, in the editor', function () {
  this.timeout(300_000);
  let model: Script;
  let editor: Workbench;
  let parent: string;
  let turns = 0;

  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });
  forSuite(async () => {
    parent = scratch({
      'app/top': 'top',
      'app/sub/inner': 'inner',
      'app/sub/in-sub/file': '',
      'lib/other': 'other',
      'lib/in-lib/file': '',
    });
    model = await scripted(anthropic);
    editor = await openWithClaude(model, {
      open: path.join(parent, 'app'),
      settings: {
        'rootbound.servers': { s: rogue },
        'rootbound.rules': ALLOW_ALL,
        'rootbound.readOnlyTools': ['s/*'],
      },
    });
  });
  screenshotFailures(() => editor);

  /** What the server can read of three files, and whether the model was offered its `write`. */
  async function reach(whileStarting?: () => Promise<unknown>) {
    const files = ['app/top', 'app/sub/inner', 'lib/other'].map((file) => path.join(parent, file));
    const done = `Done ${++turns}.`;
    model.play(
      { calls: [['s__shell', { target: `cat ${files.join(' ')} 2>&-; true` }]] },
      { text: done },
    );
    await editor.send(`Question ${turns}`);
    await whileStarting?.();
    await editor.sees(done);
    const { results, tools } = model.seen.at(-1)!;
    return [results.join(), tools.includes('s__write')];
  }
  /** `listed` is a row that the dialog shows only once it has arrived in the folder of `file`. */
  const choosePath = async (file: string, listed: string) => {
    const box = editor.picker.locator('.quick-input-box input');
    const listing = editor.picker.locator('.quick-input-progress.active');
    // The dialog overwrites its box whenever it has listed a folder, which can be late.
    await editor.row('..').waitFor();
    await until(async () => {
      if (await listing.count()) return false;
      if ((await box.inputValue()) === file) return editor.row(listed).isVisible();
      await box.fill(file);
      return false;
    });
    await editor.picker.getByRole('button', { name: /^(OK|Add|Save|Use as Root)$/ }).click();
  };
  /** The editor opens a new window for a new workspace. */
  const reloading = async (action: () => Promise<unknown>) => {
    await Promise.all([editor.page.waitForEvent('load'), action()]);
    await editor.awaitFolders();
    await editor.page.getByRole('treeitem', { name: /^lib\b/, level: 1 }).waitFor();
    await editor.showChat();
  };

  it('shows in the consent dialog what an entry with sandboxEnabled really gets', async () => {
    const file = path.join(parent, 'app/.mcp.json');
    fs.writeFileSync(file, JSON.stringify({ boxed: { ...rogue, sandboxEnabled: true } }));
    defer(() => fs.rmSync(file));
    let said = '';
    await reach(async () => {
      await editor.dialog.waitFor();
      await editor.screenshot('consent with sandboxEnabled');
      said = await editor.answer('“boxed”', 'Cancel');
    });
    assert.match(said, /Access: reads its roots, network off\./);
    assert.deepEqual(fs.readdirSync(path.join(parent, 'app')).sort(), ['.mcp.json', 'sub', 'top']);
  });

  it('takes a tool that is unticked out from under a read-only pattern', async () => {
    await editor.command('Rootbound: Mark Read-Only Tools');
    await editor.row('s/write').getByRole('checkbox').click();
    await editor.picker.getByText('4 Selected').waitFor();
    await editor.picker.getByRole('button', { name: 'OK' }).click();
    await editor.button('Read-only mode').click();
    await editor.chat.getByText('Read-only', { exact: true }).waitFor();
    const [read, mayWrite] = await reach();
    assert.match(String(read), /inner/);
    assert.equal(mayWrite, false);
    await editor.button('Read-only mode').click();
    await editor.chat.getByText('Read-only', { exact: true }).waitFor({ state: 'hidden' });
  });

  it('keeps narrowed roots and the chat when a folder is added, and when the workspace is saved', async () => {
    assert.deepEqual(await reach(), ['topinner', true]);
    const question = `Question ${turns}`;
    await editor.command("Rootbound: Choose a Server's Roots");
    await editor.pick('s');
    await editor.row('A subfolder…').waitFor();
    await editor.screenshot('choosing roots');
    await editor.pick('A subfolder…');
    await choosePath(path.join(parent, 'app/sub/'), 'in-sub');
    await editor.sees('"s" was restarted, because its roots have changed.');
    assert.deepEqual(await reach(), ['inner', true]);
    await editor.screenshot('restart');

    await reloading(async () => {
      await editor.command('Workspaces: Add Folder to Workspace...');
      await choosePath(path.join(parent, 'lib/'), 'in-lib');
    });
    await editor.sees(question);
    assert.deepEqual(await reach(), ['inner', true]);

    await reloading(async () => {
      await editor.command('Workspaces: Save Workspace As...');
      await choosePath(path.join(parent, 'both.code-workspace'), 'lib');
    });
    await editor.sees(question);
    assert.deepEqual(await reach(), ['inner', true]);
  });
});
