import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Panel } from '../../support/editor/panel.ts';
import { defer, until, writeFiles } from '../../support/scratch.ts';

export function skills(panel: Panel) {
  it('suggests a skill after a slash, and runs it', async () => {
    const { editor, folder } = panel;
    writeFiles(folder, {
      '.agents/skills/minutes/SKILL.md':
        '---\nname: minutes\ndescription: 議事録を要約する\nargument-hint: [week]\n---\nList the decisions first.',
      '.agents/skills/add/SKILL.md': '---\ndescription: Adds a page.\n---\nSteps.',
    });
    defer(() => fs.rmSync(path.join(folder, '.agents'), { recursive: true }));
    await editor.input.pressSequentially('/add');
    await editor.chat.getByRole('option', { name: 'Adds a page.', selected: true }).waitFor();
    await editor.input.fill('');
    await editor.input.pressSequentially('/minu');
    await editor.chat.getByRole('option', { name: '[week] 議事録を要約する' }).waitFor();
    await editor.screenshot('skill-suggested');
    await editor.input.press('Enter');
    // Enter waits for the list to catch up with the typing, and another key would cancel it.
    await until(async () => (await editor.input.inputValue()) === '/minutes ');
    await editor.input.pressSequentially('3');
    assert.equal(await editor.input.inputValue(), '/minutes 3');
    panel.model.play({ text: 'Two decisions.' });
    await editor.input.press('Enter');
    await editor.sees('Two decisions.');
    await editor.sees('read_skill');
    await editor.screenshot('skill-run');
    assert.match(panel.sent.join('\n'), /List the decisions first\.[^]*\/minutes 3$/);
  });
}
