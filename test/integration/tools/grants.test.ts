import assert from 'node:assert/strict';
import type { Answer } from '../../../src/core/chat/questions/question.ts';
import { hostOn } from '../../support/disk.ts';
import type { Host } from '../../support/host.ts';
import type { ScriptedCall } from '../../support/models/script.ts';
import { onlyOn, until } from '../../support/scratch.ts';
import { rogue } from '../../support/servers/entries.ts';
import { permissionsIn } from '../../support/choices.ts';

const write = (path: string): ScriptedCall => ['write_file', { path, content: 'x' }];
const run = (command: string): ScriptedCall => ['run_command', { command }];
const shell = (server: string): ScriptedCall => [`${server}__shell`, { target: 'true' }];

/** Answers the first of a reply's cards, denies those that then still wait, and gives the outcomes. */
async function outcomes(host: Host, answer: Answer, ...calls: ScriptedCall[]) {
  const { chat } = host.agent;
  const turn = host.turn({ calls }, { text: 'Done.' });
  await until(() => chat.live.questions.length === calls.length);
  const ids = host
    .events('reply')
    .at(-1)!
    .blocks.flatMap((block) => (block.type === 'call' ? block.id : []));
  const first = chat.live.questions.find((card) => card.type === 'call' && card.call === ids[0]);
  chat.answer(first!.id, answer);
  await until(() => host.events('result').some(({ call }) => call === ids[0]));
  await host.answering({ type: 'deny' }, () => turn);
  return ids.map((id) => host.events('result').find(({ call }) => call === id)!.outcome);
}

describe('grants that are wider than one call', () => {
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });
  const start = async (rules: unknown[] = []) =>
    (await hostOn({ a: 'a' }, { servers: { s: rogue, t: rogue }, rules })).host;

  it('Always releases the waiting cards of that tool only', async () => {
    const read: ScriptedCall = ['s__read', { target: 'a' }];
    assert.deepEqual(
      await outcomes(await start(), { type: 'call', scope: 'chat' }, shell('s'), shell('s'), read),
      ['ok', 'ok', 'denied'],
    );
  });

  it('a grant for a server covers its tools in this chat, except where a rule asks', async () => {
    const host = await start([{ tool: 's/write', action: 'ask' }]);
    assert.deepEqual(
      await outcomes(
        host,
        { type: 'call', scope: 'chat', wider: 'server' },
        shell('s'),
        ['s__read', { target: 'a' }],
        ['s__write', { target: 'a' }],
        shell('t'),
      ),
      ['ok', 'ok', 'denied', 'denied'],
    );
    host.openChats.startNew();
    assert.deepEqual(await outcomes(host, { type: 'deny' }, shell('s')), ['denied']);
  });

  it('a grant for edits covers both tools that edit, and no command', async () => {
    assert.deepEqual(
      await outcomes(
        await start(),
        { type: 'call', scope: 'chat', wider: 'edits' },
        write('b'),
        ['edit_file', { path: 'a', old_text: 'a', new_text: 'b' }],
        run('true'),
      ),
      ['ok', 'ok', 'denied'],
    );
  });

  it('a grant for a prefix covers no other command, and nothing that is chained to it', async () => {
    assert.deepEqual(
      await outcomes(
        await start(),
        { type: 'call', scope: 'workspace', wider: 'prefix' },
        ...['echo test', 'echo test more', 'echo test; rm a', 'echo test $(rm a)', 'echo b'].map(
          run,
        ),
      ),
      ['ok', 'ok', 'denied', 'denied', 'denied'],
    );
  });

  it("a rule's pattern for a command allows nothing that is chained to it", async () => {
    const rule = { tool: 'workspace/run_command', args: { command: '^echo' }, action: 'allow' };
    const host = await start([rule]);
    const outcomeOf = async (command: string) =>
      (await host.answering({ type: 'deny' }, () => host.call(...run(command)))).outcome;
    assert.deepEqual(
      [await outcomeOf('echo a'), await outcomeOf('echo a; rm a')],
      ['ok', 'denied'],
    );
  });

  it('an answer that the card did not offer grants nothing', async () => {
    const host = await start();
    for (const wider of [undefined, 'server', 'edits'] as const)
      await outcomes(host, { type: 'call', scope: 'chat', wider }, run('true'));
    assert.deepEqual(permissionsIn(host), []);
  });
});
