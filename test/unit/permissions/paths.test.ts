import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { matchesPath } from '../../../src/core/permissions/path-conditions.ts';
import { pathOutside } from '../../../src/core/permissions/paths.ts';
import { isInside } from '../../../src/base/folders.ts';
import { scratch } from '../../support/scratch.ts';

describe('the paths in the arguments of an unconfined server', () => {
  function places() {
    const home = scratch({ 'ws/src/a': '', 'ws-other/src/a': '' });
    const cwd = path.join(home, 'ws');
    fs.symlinkSync('../ws-other/src', path.join(cwd, 'out'));
    fs.symlinkSync('../nothing', path.join(cwd, 'dangling'));
    return { home, cwd, roots: [cwd] };
  }

  it('are outside by any spelling, at any depth', () => {
    const at = places();
    const sibling = path.join(at.home, 'ws-other/x');
    for (const text of [
      '../x',
      sibling,
      `/${sibling}`,
      pathToFileURL(sibling).href,
      'out/a',
      'out/../new',
      'dangling',
      '~/x',
      '\\\\host\\share',
    ]) {
      assert.equal(pathOutside({ edits: [{ any: text }] }, at), text);
    }
    assert.equal(pathOutside({ path: '/no-such-folder/x' }, at), '/no-such-folder/x');
  });

  it('are not found in ordinary words, or inside', () => {
    const at = places();
    const args = {
      path: 'src/new/b',
      file: path.join(at.cwd, 'src/a'),
      route: '/no-such-folder/1',
      url: 'https://example.com/../x',
      text: '../a\nb',
      more: 'wait...',
    };
    assert.equal(pathOutside(args, at), undefined);
  });

  it('are outside whenever the system would open something outside', () => {
    const at = places();
    fc.assert(
      fc.property(
        fc.array(fc.constantFrom('..', '.', 'src', 'a', 'out', 'ws', 'ws-other'), {
          minLength: 1,
          maxLength: 5,
        }),
        (segments) => {
          const file = `${at.cwd}/${segments.join('/')}`;
          if (fs.existsSync(file) && !isInside(at.cwd, fs.realpathSync.native(file)))
            assert.ok(pathOutside({ any: segments.join('/') }, at), file);
        },
      ),
      { numRuns: 2000 },
    );
  });
});

describe("a rule's path", () => {
  it('matches behind a link whose name is in the other Unicode form, as read_file follows it', () => {
    const home = scratch({ 'private/a': '' });
    fs.symlinkSync('private', path.join(home, 'が'.normalize('NFD')));
    const bases = { home, folders: [{ name: 'ws', path: home }] };
    assert.deepEqual(
      ['が/a', 'が/new', 'か/a'].map((file) => matchesPath(/^private\//, file, bases, false)),
      [true, true, false],
    );
  });
});
