import assert from 'node:assert/strict';
import { KEY } from '../support/models/anthropic.ts';
import { ALLOW_ALL } from '../support/host.ts';
import { ollamaWith } from '../support/models/ollama.ts';
import { SCRIPTED } from '../support/models/providers.ts';
import { forSuite, listen, scratch, until } from '../support/scratch.ts';
import { scripted, type Line, type Script } from '../support/models/script.ts';
import { analysis, basics, weather } from '../support/servers/entries.ts';
import { clothing, MINUTES, SHOPPING } from '../support/tasks.ts';
import {
  copyExamples,
  openWorkbench,
  screenshotFailures,
  type Workbench,
} from '../support/editor/workbench.ts';

type Name = keyof typeof SCRIPTED;

describe('every provider, in the editor', function () {
  this.timeout(120_000);
  const models = {} as Record<Name, Script>;
  let editor: Workbench;

  forSuite(async () => {
    for (const name of Object.keys(SCRIPTED) as Name[])
      models[name] = await scripted(SCRIPTED[name].dialect);
    models.lmstudio.traits.window = 8192;
    const { vscode, ...endpoints } = models;
    const forecast = await weather();
    editor = await openWorkbench({
      open: copyExamples(forecast.url),
      env: { SCRIPT_URL: vscode.url, ANTHROPIC_API_KEY: KEY },
      settings: {
        ...Object.fromEntries(
          Object.entries(endpoints).map(([name, { url }]) => [`rootbound.${name}.baseUrl`, url]),
        ),
        'rootbound.servers': { basics, analysis, weather: forecast },
        'rootbound.rules': ALLOW_ALL,
      },
    });
  });
  screenshotFailures(() => editor);

  async function choose(name: Name) {
    const { model } = SCRIPTED[name];
    await editor.chat.locator('button.model').click();
    await editor.picker.locator('input[type=text]').fill(model);
    // The rows are replaced whenever a provider answers, which can swallow a click.
    await until(async () => {
      await editor
        .row(`Use ${model}`)
        .click({ timeout: 2000 })
        .catch(() => undefined);
      return (await editor.chat.getByTitle(`(now ${model})`).count()) > 0;
    }, 40_000);
  }

  it('offers what it finds on the first run, and answers after one more click', async () => {
    await editor.restoreSettings();
    await editor.paneAction('Chat', 'New Chat');
    for (const found of [
      /tiny:1b.*Ollama · 32k window · tools/,
      /LM Studio · 8k/,
      /This editor/,
      /Claude.*with your key/,
    ]) {
      await editor.chat.getByRole('button', { name: found }).waitFor();
    }
    await editor.screenshot('first run');
    await editor.chat.getByRole('button', { name: /^tiny:1b/ }).click();
    await editor.chat.locator('.welcome').waitFor();
    models.ollama.play({ text: 'Hello.' });
    await editor.send('Hi');
    await editor.sees('Hello.');
    await editor.idle();
    assert.match(await editor.chat.locator('.meter').innerText(), /1%\s+↑100 ↓20\s+\$0\s*$/);
  });

  it('lists models with their window and tool support, and changes in mid-chat', async () => {
    await choose('ollama');
    await editor.newChat();
    models.ollama.play({ text: 'Hello.' });
    await editor.send('Hi');
    await editor.sees('Hello.');
    await editor.command('Rootbound: Choose Model');
    await editor.picker.getByText('8k window · tools · images').waitFor();
    await editor.picker.getByText('This editor').waitFor();
    await editor.screenshot('model picker');
    await editor.pick('acme/tiny');
    await editor.chat.getByTitle('(now lmstudio/acme/tiny)').waitFor();
    models.lmstudio.play({ text: 'Still here.' });
    await editor.send('Again');
    await editor.sees('Still here.');
    assert.deepEqual(models.lmstudio.seen.at(-1)?.user, ['Hi', 'Again']);
  });

  for (const name of ['ollama', 'lmstudio', 'openai', 'vscode'] as const) {
    it(`does the example tasks on ${name}`, async () => {
      await choose(name);
      for (const { question, lines, answer } of [MINUTES, SHOPPING, clothing()]) {
        await editor.newChat();
        models[name].play(...lines);
        await editor.send(question);
        await editor.sees(answer);
      }
      await editor.chat
        .getByText(/^(openai|vscode)$/.test(name) ? 'cost unknown' : '$0', { exact: true })
        .waitFor();
    });
  }

  it('shows that the model thinks, and where the conversation was summarised', async () => {
    await choose('lmstudio');
    await editor.newChat();
    const line: Line = ({ tools }) =>
      tools.length > 0 ? { thinking: 'Hm.', end: 'hang' } : { text: 'A long story.' };
    models.lmstudio.play({ text: 'Long story. '.repeat(3000) }, line, line, line, line);
    await editor.send('Tell a story');
    await editor.send('Go on');
    await editor.chat.getByRole('status').getByText('Thinking…').waitFor();
    await editor.chat.getByText('Summarised the earlier conversation').click();
    await editor.sees('A long story.');
    await editor.screenshot('summary');
    await editor.button('Stop').click();
  });
});

describe('a first run with nothing to hand, in the editor', function () {
  this.timeout(120_000);
  const hosts = new Set<string>();
  let claude: Script;
  let editor: Workbench;

  forSuite(async () => {
    claude = await scripted(SCRIPTED.anthropic.dialect);
    const serve = SCRIPTED.anthropic.dialect(claude);
    const proxy = await listen((request, response) => {
      const { host, pathname } = new URL(request.url!);
      if (host !== 'model.invalid') return response.writeHead(502).end();
      hosts.add(host);
      return serve(Object.assign(request, { url: pathname }), response);
    });
    editor = await openWorkbench({
      open: scratch(),
      settings: {
        'http.proxy': proxy.url,
        'http.noProxy': ['127.0.0.1'],
        'rootbound.anthropic.baseUrl': 'http://model.invalid',
      },
    });
  });
  screenshotFailures(() => editor);

  it("takes a key, and reaches the endpoint through the editor's proxy", async () => {
    await editor.chat.getByText('No local model is running.').waitFor();
    await editor.screenshot('nothing found');
    await editor.chat.getByRole('button', { name: /^Enter a key/ }).click();
    await editor.step('API key for');
    await editor.type(KEY);
    await editor.chat.locator('.welcome').waitFor();
    claude.play({ text: 'Hello.' });
    await editor.send('Hi');
    await editor.sees('Hello.');
    assert.deepEqual([...hosts], ['model.invalid']);
  });

  it('downloads a model with a progress bar, and answers the message that was waiting', async () => {
    const model = await scripted(ollamaWith([]));
    const download = editor.chat.getByRole('button', { name: /^Download qwen3:4b/ });
    // This also takes back a model that was chosen in the editor.
    await editor.write({ 'rootbound.ollama.baseUrl': model.url });
    await editor.paneAction('Chat', 'New Chat');
    await download.waitFor();
    model.play({ text: 'Downloaded.' });
    await editor.send('Hi');
    await editor.sees('No model is chosen yet.');
    await editor.idle();
    await download.click();
    await editor.page.getByText('Downloading qwen3:4b-instruct: 1.0 of 2.0 GB').first().waitFor();
    await editor.screenshot('download');
    (await until(() => model.finishPull))();
    await editor.sees('Downloaded.');
  });
});
