import assert from 'node:assert/strict';
import { Ollama as Client } from 'ollama';
import { CHATML, pinnedOllama, startOllama, type Ollama } from '../../../scripts/ollama.ts';
import { smallModel } from '../../../scripts/weights.ts';
import { textOf } from '../../../src/core/chat/events.ts';
import { Overflow } from '../../../src/core/models/failures.ts';
import { userMessage } from '../../../src/core/models/model.ts';
import { startHost } from '../../support/host.ts';
import { defer, forSuite, scratch } from '../../support/scratch.ts';
import { scriptedWeights } from '../../support/models/scripted-weights.ts';

const AFTER_USER = '<|im_start|>assistant\n';
const AFTER_RESULT = `</tool_response><|im_end|>\n${AFTER_USER}`;
const call = (path: string) =>
  `<tool_call>\n{"name": "read_file", "arguments": {"path": "${path}"}}\n</tool_call>`;

/** gpt-oss's format, which Ollama reads with a parser of its own. */
const harmony = (args: string) => ({
  [AFTER_USER]: [
    '<|channel|>analysis<|message|>Read it.',
    '<|end|><|start|>assistant<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>',
    args,
  ],
  [AFTER_RESULT]: ['<|channel|>final<|message|>Done.'],
});

describe('the real Ollama server, with scripted weights', function () {
  this.timeout(300_000);
  let ollama: Ollama;

  forSuite(async () => {
    ollama = await startOllama(await pinnedOllama(), scratch());
    defer(() => ollama.stop());
  });

  async function hostOf(name: string, lines?: Record<string, string[]>, parser = '') {
    if (lines) {
      const folder = scratch({ 'model.gguf': scriptedWeights(lines) });
      await ollama.create(name, folder, `FROM model.gguf\n${parser}\nTEMPLATE """${CHATML}"""`);
    }
    const host = await startHost({ folders: [scratch({ a: 'あ', b: 'い' })] });
    Object.assign(host.settings, {
      model: `ollama/${name}`,
      baseUrl: ollama.address,
      key: undefined,
    });
    return host;
  }

  it('loads, thinks, makes parallel calls and answers', async () => {
    const host = await hostOf('chatml', {
      [AFTER_USER]: ['<think>', 'Read both.', '</think>', call('a'), call('b')],
      [AFTER_RESULT]: ['Both are ', 'read.'],
    });
    const activities = new Set<string>();
    host.openChats.listen(
      (change) => change.type === 'live' && activities.add(change.live.activity.type),
    );
    assert.deepEqual(await host.turn(), { reason: 'answered' });

    const [first, second] = host.events('reply');
    assert.deepEqual(first!.blocks[0], { type: 'thinking', text: 'Read both.' });
    assert.deepEqual(
      host
        .events('result')
        .map(({ parts }) => textOf(parts))
        .sort(),
      ['あ', 'い'],
    );
    assert.equal(textOf(second!.blocks), 'Both are read.');
    assert.ok(second!.usage!.input > first!.usage!.input);
    assert.equal(host.events('setup')[0]?.window, 16_384);
    assert.deepEqual([...activities], ['servers', 'loading', 'tools', 'model', 'idle']);
  });

  it("reads gpt-oss's calls", async () => {
    const host = await hostOf('harmony', harmony('{"path":"a"}'), 'PARSER harmony');
    assert.deepEqual(await host.turn(), { reason: 'answered' });
    assert.equal(textOf(host.events('result')[0]!.parts), 'あ');
  });

  it('lets gpt-oss correct arguments that Ollama cannot parse', async () => {
    const host = await hostOf('broken', harmony('{"path":"a"]'), 'PARSER harmony');
    assert.deepEqual(await host.turn(), { reason: 'answered' });
    assert.match(textOf(host.events('result')[0]!.parts), /must be one JSON object.*"a"\]/);
  });

  it('refuses a prompt that overflows, instead of cutting it', async () => {
    const host = await hostOf('narrow', { [AFTER_USER]: ['Hi.'] });
    host.settings.override = { window: 1024 };
    const { signal } = new AbortController();
    const model = await host.models.open(host.settings.model, signal);
    const request = { system: '', tools: [], messages: [userMessage('x'.repeat(2000))] };
    await assert.rejects(
      model.reply(request, () => undefined, signal),
      Overflow,
    );
  });

  it("corrects the pre-tokenizer of npm start's model, which still answers", async () => {
    const model = 'smollm2-1.7b-instruct';
    const host = await hostOf(model, { [AFTER_USER]: ['Hi.'] });
    assert.equal(await smallModel(ollama), model);
    const { model_info: info, template } = await new Client({ host: ollama.address }).show({
      model,
    });
    assert.deepEqual([Reflect.get(info, 'tokenizer.ggml.pre'), template], ['smollm', CHATML]);
    await host.turn();
    assert.equal(textOf(host.events('reply')[0]!.blocks), 'Hi.');
  });

  it('names a model that is not installed', async () => {
    const host = await hostOf('absent');
    assert.match(JSON.stringify(await host.turn()), /does not know ollama\/absent.*Download it/);
  });
});
