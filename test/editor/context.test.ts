import assert from 'node:assert/strict';
import path from 'node:path';
import { auditPanel, resizePanel } from '../support/editor/audit.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';
import { anthropic } from '../support/models/anthropic.ts';
import { scripted, type Script } from '../support/models/script.ts';
import { forSuite, scratch } from '../support/scratch.ts';

const LANGUAGES = {
  en: {
    asks: 'A sub-agent asks for this.',
    allow: 'Allow',
    calls: '2 calls',
    nothing: 'nothing new to summarise',
    summarised: 'Summarised the earlier conversation',
    instructions: [/^Instructions/, /^More instructions/],
  },
  ja: {
    asks: 'サブエージェントからの要求です。',
    allow: '許可',
    calls: '呼び出し 2 件',
    nothing: '新たに要約する内容がありません',
    summarised: '以前の会話を要約しました',
    instructions: [/^指示/, /^追加の指示/],
  },
};

const REPOSITORY = {
  '.git/HEAD': 'ref: refs/heads/main\n',
  'AGENTS.md': 'Keep commits small.',
  'app/CLAUDE.md': 'Follow @docs/規約.md.',
  'app/docs/規約.md': 'Indent with tabs.',
  'app/.github/instructions/sql.instructions.md':
    '---\napplyTo: "**/*.sql"\n---\nName each column.',
  'app/a.sql': 'select 1',
  'app/rates.txt': 'The rate is 8%.',
};

describe("the model's context, in the editor", function () {
  this.timeout(180_000);
  let model: Script;
  let editor: Workbench;
  forSuite(async () => {
    model = await scripted(anthropic);
    editor = await openWithClaude(model, {
      open: path.join(scratch(REPOSITORY), 'app'),
      settings: {
        'rootbound.rules': [
          { tool: 'workspace/read_file', args: { path: 'rates' }, action: 'ask' },
        ],
      },
    });
    await resizePanel(editor, 280);
  });
  screenshotFailures(() => editor);

  for (const [language, words] of Object.entries(LANGUAGES))
    describe(`in ${language}`, () => {
      beforeEach(async () => {
        await editor.useLanguage(language);
        await editor.tidy();
        await editor.newChat();
      });

      it("nests a sub-agent's calls and cards in the row of delegate", async () => {
        model.play(
          { calls: [['delegate', { task: 'Find the tax rate.' }]] },
          { calls: [['list_files', {}]] },
          { calls: [['read_file', { path: 'rates.txt' }]] },
          { text: 'Eight percent.' },
          { text: 'It is eight percent.' },
        );
        await editor.send('What is the rate?');
        const nested = () => editor.transcript.locator('.trace .sub-agent');
        await nested().getByText(words.asks).waitFor();
        await auditPanel(editor, `delegate ${language} card`);
        await nested().getByText(words.calls).click();
        await nested().getByRole('button', { name: words.allow, exact: true }).click();
        await editor.sees('It is eight percent.');
        await editor.idle();

        // One reload shows that the rows are stored, and a view that was hidden is drawn anew too.
        if (language === 'en') await editor.reload();
        else {
          await editor.showView('Explorer');
          await editor.input.waitFor({ state: 'hidden' });
          await editor.showChat();
        }
        await nested().getByText(words.calls).click();
        await nested().locator('.trace summary', { hasText: 'read_file' }).click();
        await nested().getByText('The rate is 8%.').waitFor();
        await auditPanel(editor, `delegate ${language}`);
      });

      it('summarises on /compact, which it suggests', async () => {
        model.play({ text: 'Noted.' }, { text: 'The launch is in March.' }, { text: 'March.' });
        await editor.send('We launch in March.');
        await editor.sees('Noted.');
        await editor.idle();
        await editor.send('/compact the date');
        await editor.sees(words.summarised);
        await editor.idle();
        await editor.transcript.getByText(words.summarised).click();
        await editor.sees('The launch is in March.');
        assert.match(model.seen.at(-1)!.user.join(), /what to keep: the date$/);
        await auditPanel(editor, `compact ${language}`);

        await editor.input.fill('/comp');
        await editor.chat.getByRole('option', { name: '/compact' }).click();
        await editor.notified(words.nothing);
        await editor.send('When?');
        await editor.transcript.getByText('March.', { exact: true }).waitFor();
        assert.equal(model.seen.at(-1)!.user.length, 2);
      });

      it('names the instruction files that were used, and opens them', async () => {
        model.play({ calls: [['read_file', { path: 'a.sql' }]] }, { text: 'It selects 1.' });
        await editor.send('a.sql?');
        await editor.sees('It selects 1.');
        await editor.idle();
        assert.match(model.seen.at(-2)!.system, /Keep commits small[^]*Indent with tabs/);
        assert.match(model.seen.at(-1)!.results.join(), /Name each column/);

        for (const hasText of words.instructions)
          await editor.transcript.locator('summary').filter({ hasText }).click();
        await editor.button('.github/instructions/sql.instructions.md').click();
        await editor.shows('Name each column.');
        await editor.button('../AGENTS.md').click();
        await editor.shows('Keep commits small.');
        await auditPanel(editor, `instructions ${language}`);
      });
    });
});
