// Upgrades in place from each release, which is built from this repository's history.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { profileFlags } from '../../scripts/code-server.ts';
import { ROOT, run } from '../../scripts/processes.ts';
import { findEditor, packageFile, TOOLS } from '../../scripts/programs.ts';
import { environmentOf } from '../support/editor/launch.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';
import { anthropic, KEY } from '../support/models/anthropic.ts';
import { scripted } from '../support/models/script.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { AUTHORED, authoredServer } from '../support/servers/authored.ts';

const RELEASES = [
  { version: '0.1.0', commit: 'd7695ba', hasUndo: false },
  { version: '0.2.0', commit: '719b8e5', hasUndo: true },
];
const COUNTS = `const fs = await import('node:fs'), file = process.env.HOME + '/n';
  fs.appendFileSync(file, 'x'); return text(fs.readFileSync(file, 'utf8') + process.env.WORD.length);`;

async function packageOf({ version, commit }: (typeof RELEASES)[number]) {
  const cwd = path.join(TOOLS, `release-${commit}`);
  const vsix = path.join(cwd, `rootbound-${version}.vsix`);
  if (fs.existsSync(vsix)) return vsix;
  fs.rmSync(cwd, { recursive: true, force: true });
  await run(['git', 'clone', '--quiet', '--no-checkout', ROOT, cwd]);
  await run(['git', 'checkout', '--quiet', commit], { cwd });
  await run(['npm', 'run', '-s', 'package'], { cwd });
  return vsix;
}

for (const release of RELEASES)
  describe(`an upgrade from ${release.version}`, function () {
    this.timeout(900_000);
    let editor: Workbench | undefined;
    screenshotFailures(() => editor);

    it("keeps the chat, the key, the consent, an input, a grant, the pins, a server's home and any undo", async function () {
      const program = await findEditor();
      if (program.type !== 'code-server') this.skip();
      const source = (description: string) =>
        authoredServer([{ name: 'count' }, { name: 'other', description }], COUNTS);
      const entry = { ...AUTHORED, dev: undefined, env: { WORD: '${input:word}' } };
      const folder = scratch({
        'a.txt': 'old',
        'server.mjs': source('Before.'),
        '.mcp.json': JSON.stringify({ servers: { s: entry } }),
      });
      const model = await scripted(anthropic);
      editor = await openWithClaude(model, {
        open: folder,
        env: {},
        vsix: await packageOf(release),
      });

      await editor.command('Rootbound: Set API Key');
      await editor.step('API key for');
      await editor.type(KEY);
      model.play({ calls: [['s__count', {}]] }, { text: 'Before the upgrade.' });
      await editor.send('Count');
      await editor.answer('“s”', 'Start');
      await editor.step('An input of');
      await editor.type('dummy-word');
      await editor.button('Always in this workspace').click();
      await editor.sees('Before the upgrade.');
      if (release.hasUndo) {
        model.play(
          { calls: [['write_file', { path: 'a.txt', content: 'new' }]] },
          { text: 'Written.' },
        );
        await editor.send('Write');
        await editor.button('Allow').click();
        await editor.sees('Written.');
      }

      const { profile } = editor;
      const config = ['--config', path.join(profile, 'config.yaml')];
      await run(
        [
          ...program.command,
          ...profileFlags(profile),
          ...config,
          '--install-extension',
          packageFile(),
          '--force',
        ],
        {
          env: environmentOf(profile, { EXTENSIONS_GALLERY: '{}' }),
        },
      );
      writeFiles(folder, { 'server.mjs': source('After.') });
      await editor.reload();

      await editor.sees('Before the upgrade.');
      model.play({ calls: [['s__count', {}]] }, { text: 'After the upgrade.' });
      await editor.send('Again');
      await editor.sees('After the upgrade.');
      assert.deepEqual(
        [model.seen.at(-1)!.user, model.seen.at(-1)!.results.at(-1)],
        [['Count', ...(release.hasUndo ? ['Write'] : []), 'Again'], 'xx10'],
      );
      await editor.chat.getByText('Withheld: s / other').waitFor();
      await editor.command('Rootbound: Review Grants');
      await editor.row('s: count').waitFor();
      await editor.screenshot(`upgraded from ${release.version}`);
      await editor.page.keyboard.press('Escape');
      if (!release.hasUndo) return;
      assert.equal(fs.readFileSync(path.join(folder, 'a.txt'), 'utf8'), 'new');
      await editor.button('Undo changes').click();
      await editor.button('Redo changes').waitFor();
      assert.equal(fs.readFileSync(path.join(folder, 'a.txt'), 'utf8'), 'old');
    });
  });
