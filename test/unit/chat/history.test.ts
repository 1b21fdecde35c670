import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Attachment, ChatEvent } from '../../../src/core/chat/events.ts';
import { markdownOf } from '../../../src/core/chat/export.ts';
import { History } from '../../../src/core/chat/history.ts';
import { Log } from '../../../src/core/chat/log/log.ts';
import { search } from '../../../src/core/chat/search.ts';
import { renderMarkdown } from '../../../src/webview/markdown.ts';
import { scratch } from '../../support/scratch.ts';

const user = (text: string): ChatEvent => ({ type: 'user', text });
const reply = (text: string): ChatEvent => ({
  type: 'reply',
  blocks: [{ type: 'text', text }],
  finish: 'complete',
  ms: 1,
});

const MINUTES: Attachment = {
  kind: 'file',
  label: '議事録.txt',
  parts: [{ type: 'text', text: '出席は三名\n予算は80万円' }],
};

function stored(folder: string, written: number, ...events: ChatEvent[]) {
  const log = Log.create(folder);
  events.forEach((event) => log.append(event));
  fs.utimesSync(log.file, written, written);
  return log;
}

describe('the history', () => {
  it('lists the latest first, by the name given or the first message', async () => {
    const folder = scratch();
    stored(folder, 1, user('  First\nquestion '));
    stored(folder, 2, user('Second'), { type: 'title', text: 'Named' });
    assert.deepEqual(
      (await new History(() => [folder]).list()).map(({ title }) => title),
      ['Named', 'First question'],
    );
  });

  it('finds words in what either side said, whatever their case or width', async () => {
    const folder = scratch();
    stored(folder, 1, user('One'), reply('ＡＰＩのｷｰは (a+b) です'));
    stored(folder, 2, user('Two'), reply('The API'));
    const chats = await new History(() => [folder]).list();
    const found = (query: string) => search(chats, query).map(({ title }) => title);
    assert.deepEqual(
      [found('api'), found('api　キー'), found('(a+b'), found('none')],
      [['Two', 'One'], ['One'], ['One'], []],
    );
  });

  it("finds an attachment's name and text, also in the queue, and no message that was taken back", async () => {
    const folder = scratch();
    stored(folder, 1, { type: 'user', text: 'One', attachments: [MINUTES] });
    stored(folder, 2, user('Two'), { type: 'queued', id: 'a', text: '', attachments: [MINUTES] });
    stored(
      folder,
      3,
      user('Three'),
      { type: 'queued', id: 'a', text: '予算', attachments: [MINUTES] },
      { type: 'unqueued', id: 'a' },
    );
    const chats = await new History(() => [folder]).list();
    const found = (query: string) =>
      search(chats, query).map(({ title, excerpt }) => `${title} | ${excerpt}`);
    assert.deepEqual(found('議事録'), ['Two | 議事録.txt', 'One | 議事録.txt']);
    assert.deepEqual(found('予算'), [
      'Two | 議事録.txt: 予算は80万円',
      'One | 議事録.txt: 予算は80万円',
    ]);
  });

  it('lists a chat once that went on in a copy, and deletes both files', async () => {
    const folder = scratch();
    const { file } = stored(folder, 1, user('Cut'));
    fs.appendFileSync(file, '{"at":');
    fs.utimesSync(file, 1, 1);
    const log = Log.open(file);
    log.append(user('Next'));
    const history = new History(() => [folder]);
    assert.deepEqual(
      (await history.list()).map(({ file }) => file),
      [log.file],
    );
    await history.remove(log.file);
    assert.deepEqual(fs.readdirSync(folder, { recursive: true }), ['locks.v1']);
  });

  it('lists both sides of a chat that went on in two copies', async () => {
    const folder = scratch();
    const { file } = stored(folder, 1, user('Shared'));
    fs.appendFileSync(file, '{"at":');
    [Log.open(file), Log.open(file)].forEach((log, side) => log.append(user(`Side ${side}`)));
    assert.equal((await new History(() => [folder]).list()).length, 2);
  });

  it('lists a file that it cannot read', async () => {
    const folder = scratch({ 'a.jsonl': 'hello\n' });
    assert.deepEqual(
      (await new History(() => [folder]).list()).map(({ file }) => path.basename(file)),
      ['a.jsonl'],
    );
  });
});

describe('a chat as Markdown', () => {
  it('ends with the messages that are still queued, and their attachments', () => {
    const log = stored(
      scratch(),
      1,
      user('First'),
      { type: 'queued', id: 'a', text: 'Taken back' },
      { type: 'queued', id: 'b', text: 'Waiting', attachments: [MINUTES] },
      { type: 'unqueued', id: 'a' },
      reply('Answer'),
    );
    assert.match(markdownOf(log), /Answer\n\n## You, queued.*Waiting.*議事録\.txt.*80万円/s);
    assert.doesNotMatch(markdownOf(log), /Taken back/);
  });

  it('lets no message or result break out of its place', () => {
    const call = { type: 'call', id: '1', name: '<b>*t*', args: {} } as const;
    const log = stored(
      scratch(),
      1,
      user('# [a](https://example.com)\n```'),
      { type: 'reply', blocks: [call], finish: 'complete', ms: 1 },
      {
        type: 'result',
        call: '1',
        outcome: 'ok',
        parts: [{ type: 'text', text: '````\n# Result' }],
      },
      reply('```js\nstopped here'),
      user('Again'),
    );
    const headings = renderMarkdown(markdownOf(log)).flatMap(
      (html) => /^<h\d>(.*)<\/h/.exec(html)?.[1] ?? [],
    );
    assert.deepEqual(headings.slice(1), [
      'You',
      'Rootbound',
      '&lt;b&gt;*t* (ok)',
      'You',
      'Rootbound',
    ]);
  });
});
