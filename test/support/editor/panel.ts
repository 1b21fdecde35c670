// One editor with a small project, for the tests of the panel.
import { PassThrough } from 'node:stream';
import { anthropic } from '../models/anthropic.ts';
import { forSuite, scratch } from '../scratch.ts';
import { scripted, type Line, type Script } from '../models/script.ts';
import { bareHttp, fixture } from '../servers/entries.ts';
import { GITHUB_TOKEN } from '../tokens.ts';
import { openWithClaude, screenshotFailures, type Workbench } from './workbench.ts';

export const MARKUP = '<img src=x><b>b</b> [run](command:workbench.action.quit) $(bug)';

const PROJECT = {
  'src/price.ts': 'export const RATE = 0.1;\n\nexport const taxed = (yen: number) => yen * RATE;\n',
  'notes.txt': `first line\nsecond line\nThe token is ${GITHUB_TOKEN}\n`,
  'broken.json': '{ "a": }\n',
  'empty.txt': '',
  '議事録/設計・開発会議.txt': '設計\n',
  '議事録/【重要】第3回 定例（12月）.txt': '一\n二\n三\n四\n五\n',
  ['議事録/ガイド.txt'.normalize('NFD')]: '案内\n',
  '.env': 'PASSWORD=swordfish\n',
};

export class Panel {
  model!: Script;
  editor!: Workbench;
  folder!: string;

  /** Sends a message and waits for the end of its turn. */
  async turn(text: string, ...lines: Line[]) {
    const ends = this.editor.transcript.locator('.turn');
    const before = await ends.count();
    this.model.play(...lines);
    await this.editor.send(text);
    await ends.nth(before).waitFor({ timeout: 90_000 });
    await this.editor.idle();
  }

  /** A reply that goes on with whatever is written to the stream, until that ends. */
  async streaming(text: string, ...later: Line[]) {
    const more = new PassThrough({ encoding: 'utf8' });
    this.model.play({ text: 'Begun.\n\n', more }, ...later);
    await this.editor.send(text);
    await this.editor.sees('Begun.');
    return more;
  }

  /** Opens the last closed line that has this text, and waits for what it holds. */
  async unfold(text: string | RegExp) {
    const { transcript } = this.editor;
    const bodies = transcript.locator('.fold-body');
    const before = await bodies.count();
    await transcript
      .locator('details:not([open]) > summary')
      .filter({ hasText: text })
      .last()
      .click();
    await bodies.nth(before).waitFor({ state: 'attached' });
    await this.editor.loaded();
  }

  /** The user's texts in the last request. */
  get sent() {
    return this.model.seen.at(-1)!.user;
  }
}

/** Each test begins in an empty chat, with no editor open. */
export function sharedPanel() {
  const panel = new Panel();
  forSuite(async () => {
    const odd = { name: MARKUP, description: MARKUP, inputSchema: { type: 'object' } };
    panel.folder = scratch(PROJECT);
    panel.model = await scripted(anthropic);
    panel.editor = await openWithClaude(panel.model, {
      open: panel.folder,
      settings: {
        'rootbound.servers': {
          lab: {
            ...(await fixture('http', 'modern')),
            headers: { Authorization: 'Bearer open-sesame' },
          },
          odd: await bareHttp(undefined, [odd]),
        },
        'rootbound.rules': [
          { tool: 'lab/*', action: 'allow' },
          { tool: 'lab/instance', action: 'ask' },
        ],
      },
    });
  });
  beforeEach(async () => {
    await panel.editor.tidy();
    await panel.editor.newChat();
  });
  screenshotFailures(() => panel.editor);
  return panel;
}
