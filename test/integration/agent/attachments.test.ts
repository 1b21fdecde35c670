import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { diskAttachment } from '../../../src/core/agent/context/attachments.ts';
import { workspaceOf } from '../../support/host.ts';
import { png } from '../../support/files/images.ts';
import { onlyOn, scratch } from '../../support/scratch.ts';

describe('attaching a file', () => {
  function project() {
    const parent = scratch({
      'app/src/a.txt': 'saved\n',
      'app/a.png': Buffer.from(png().data, 'base64'),
      'app/.env': 'KEY=1',
      'notes.txt': 'outside\n',
      '.env': 'KEY=2',
    });
    const at = (name: string) => path.join(parent, name);
    const attach = (name: string, edited?: () => Promise<string>) =>
      diskAttachment(workspaceOf(at('app')), at(name), edited);
    return { at, attach };
  }
  const file = (label: string, text: string) => ({
    kind: 'file',
    label,
    parts: [{ type: 'text', text }],
  });

  it('takes a text from the disk or from an editor, an image, and a file outside the workspace', async () => {
    const { attach } = project();
    const unsaved = () => Promise.resolve('unsaved');
    assert.deepEqual(await attach('app/src/a.txt'), file('src/a.txt', 'saved\n'));
    assert.deepEqual(await attach('app/src/a.txt', unsaved), file('src/a.txt', 'unsaved'));
    assert.deepEqual(await attach('notes.txt'), file('notes.txt', 'outside\n'));
    assert.deepEqual(await attach('app/a.png', unsaved), {
      kind: 'image',
      label: 'a.png',
      parts: [png()],
    });
  });

  it('refuses a secret file under any name, and a link that leads out of the workspace', async function () {
    onlyOn(this, 'linux', 'darwin');
    const { at, attach } = project();
    fs.symlinkSync(at('app/.env'), at('app/plain.txt'));
    fs.symlinkSync(at('.env'), at('plain.txt'));
    fs.symlinkSync(at('notes.txt'), at('app/out.txt'));
    for (const name of ['app/.env', 'app/plain.txt', '.env', 'plain.txt'])
      await assert.rejects(attach(name), /holds secrets/);
    await assert.rejects(attach('app/out.txt'), /outside the workspace/);
  });
});
