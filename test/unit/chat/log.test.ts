import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import type { ChatEvent } from '../../../src/core/chat/events.ts';
import { Log } from '../../../src/core/chat/log/log.ts';
import { closingEvents } from '../../../src/core/chat/recovery.ts';
import { scratch } from '../../support/scratch.ts';

const user = (text: string): ChatEvent => ({ type: 'user', text });

function stored(...texts: string[]) {
  const folder = scratch();
  const log = Log.create(folder);
  texts.forEach((text) => log.append(user(text)));
  return log.file;
}

function siblingsOf(file: string) {
  const folder = path.dirname(file);
  return fs
    .readdirSync(folder)
    .map((name) => path.join(folder, name))
    .filter((other) => other !== file && other.endsWith('.jsonl'));
}

describe('the chat log', () => {
  it('begins with a versioned header', () => {
    const [header] = fs.readFileSync(stored('a'), 'utf8').split('\n');
    assert.match(header!, /^{"format":"rootbound-chat","version":1,"id":"[\w-]+"}$/);
  });

  it('gives back any text as it was written', () => {
    const text = fc.string({
      unit: fc.constantFrom('a', '\n', '\r', '\u2028', '\ud800', '"', '語', '\0'),
    });
    fc.assert(
      fc.property(fc.array(text, { minLength: 1 }), (texts) => {
        assert.deepEqual(Log.open(stored(...texts)).events, texts.map(user));
      }),
      { numRuns: 50 },
    );
  });

  it('loses nothing earlier wherever the last record is cut', () => {
    const whole = fs.readFileSync(stored('first', '日本語'));
    const start = whole.lastIndexOf('\n', -2) + 1;
    for (let cut = start + 1; cut < whole.length; cut++) {
      const file = path.join(scratch({ 'a.jsonl': whole.subarray(0, cut) }), 'a.jsonl');
      Log.open(file).append(user('next'));
      assert.deepEqual(Log.open(siblingsOf(file)[0]!).events, [user('first'), user('next')]);
      assert.equal(fs.statSync(file).size, cut);
    }
  });

  it('keeps one order for two windows that write to one chat', () => {
    const file = stored('shared');
    const [left, right] = [Log.open(file), Log.open(file)];
    for (const n of [1, 2]) {
      left.append(user(`left ${n}`));
      right.append(user(`right ${n}`));
    }
    const all = ['shared', 'left 1', 'right 1', 'left 2', 'right 2'].map(user);
    assert.deepEqual([Log.open(file).events, right.events, siblingsOf(file)], [all, all, []]);
  });

  it('continues in a copy, when another window has added a line that it cannot read', () => {
    const file = stored('shared');
    const log = Log.open(file);
    fs.appendFileSync(file, '{"at":1,"event":{"type":"newer"}}\n');
    const before = fs.readFileSync(file, 'utf8');
    log.append(user('next'));
    assert.equal(fs.readFileSync(file, 'utf8'), before);
    assert.deepEqual(Log.open(log.file).events, ['shared', 'next'].map(user));
  });

  const UNREADABLE: [string, RegExp][] = [
    ['hello\n', /does not begin like a chat/],
    ['{"format":"rootbound-chat","version":99}\n', /a newer Rootbound wrote it/],
    ['{"format":"rootbound-chat","version":1}\n{oops\n', /line 2 is damaged/],
  ];
  for (const [text, cause] of UNREADABLE) {
    it(`says "${cause.source}" and leaves the file alone`, () => {
      const file = path.join(scratch({ 'a.jsonl': text }), 'a.jsonl');
      assert.throws(() => Log.open(file), cause);
      assert.equal(fs.readFileSync(file, 'utf8'), text);
    });
  }

  it('does not keep an event that it could not save', () => {
    const log = Log.create(path.join(scratch({ file: '' }), 'file', 'chats'));
    assert.throws(() => log.append(user('a')), /Cannot save the chat/);
    assert.deepEqual(log.events, []);
  });
});

describe('closing an interrupted turn', () => {
  const call = (id: string) => ({ type: 'call' as const, id, name: 'tool', args: {} });
  const turn: ChatEvent[] = [
    user('Go.'),
    { type: 'reply', blocks: ['done', 'running', 'waiting'].map(call), finish: 'complete', ms: 1 },
    { type: 'run', call: 'done' },
    { type: 'run', call: 'running' },
    { type: 'result', call: 'done', outcome: 'ok', parts: [] },
  ];
  const closing = closingEvents(turn, { reason: 'interrupted' });

  it('gives each open call a result, unknown if it may have run', () => {
    assert.deepEqual(
      closing.map((event) =>
        event.type === 'result' ? `${event.call}: ${event.outcome}` : event.type,
      ),
      ['running: unknown', 'waiting: stopped', 'end'],
    );
  });

  it('adds nothing to a turn that is closed', () => {
    assert.deepEqual(closingEvents([...turn, ...closing], { reason: 'interrupted' }), []);
  });
});
