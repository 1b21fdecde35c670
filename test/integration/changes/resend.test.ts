import assert from 'node:assert/strict';
import fs from 'node:fs';
import { resendAfterUndo } from '../../../src/core/agent/changes/resend.ts';
import { answering, hostOn } from '../../support/disk.ts';

/** A chat whose only turn has replaced "old" in a file, and whose user then chooses `choice`. */
async function afterWriting(choice: 'undo' | 'keep' | undefined) {
  const asked: string[] = [];
  const { host, read, at } = await hostOn(
    { 'a.txt': 'old' },
    { servers: {}, resend: (paths) => (asked.push(...paths), Promise.resolve(choice)) },
  );
  await host.call('write_file', { path: 'a.txt', content: 'new' });
  host.model.play({ text: 'Again.' });
  const first = host.agent;
  async function resend() {
    const message = first.chat.events.findIndex(({ type }) => type === 'user');
    let sent = false;
    await resendAfterUndo(host.openChats, { message }, () => (sent = true));
    return { asked, sent, branched: host.agent !== first, text: read('a.txt') };
  }
  return { host, at, resend };
}

describe('resending a message whose turn changed a file', () => {
  const asked = ['a.txt'];

  it('undoes the change first', async () => {
    const { host, resend } = await afterWriting('undo');
    assert.deepEqual(await resend(), { asked, sent: true, branched: true, text: 'old' });
    assert.deepEqual(host.notices(), []);
  });

  it('says in the branch which changes were kept', async () => {
    const { host, resend } = await afterWriting('keep');
    assert.deepEqual(await resend(), { asked, sent: true, branched: true, text: 'new' });
    assert.deepEqual(host.notices(), [
      'Not undone from the turns left behind: the changes to a.txt.',
    ]);
  });

  it('does nothing when the user cancels', async () => {
    const { resend } = await afterWriting(undefined);
    assert.deepEqual(await resend(), { asked, sent: false, branched: false, text: 'new' });
  });

  it('does nothing when the user cancels at a file that has changed since', async () => {
    const { host, at, resend } = await afterWriting('undo');
    fs.writeFileSync(at('a.txt'), 'mine');
    const cancel = (host.script.conflicts = answering());
    assert.deepEqual(await resend(), { asked, sent: false, branched: false, text: 'mine' });
    assert.deepEqual(cancel.asked, ['a.txt changed']);
  });
});
