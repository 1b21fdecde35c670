// Searches of a large workspace and of documents, by the installed package in the real editor.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { excel, paragraph, pdf, word } from '../support/files/documents.ts';
import { openWithClaude } from '../support/editor/workbench.ts';
import { startHost } from '../support/host.ts';
import { anthropic } from '../support/models/anthropic.ts';
import { scripted } from '../support/models/script.ts';
import { cleanUp, scratch, writeFiles } from '../support/scratch.ts';
import { alternately, ratio, timed, type Row } from './figures.ts';

const CODE =
  'export function total(items) {\n  // 合計を返す。\n  return items.reduce((sum, item) => sum + item.price, 0);\n}\n'.repeat(
    16,
  );
const THINKING_MS = 1000;
const QUERY = 'InvoiceController';

/** Gives a function that times a search, from the model's call to its next request. */
async function searchIn(folder: string) {
  const model = await scripted(anthropic);
  const editor = await openWithClaude(model, {
    open: folder,
    allBuiltIns: true,
    settings: { 'files.watcherExclude': { '**': true } },
  });
  let turns = 0;
  return async (query: string, expected: RegExp) => {
    let [began, took] = [0, 0];
    const text = `Done ${++turns}.`;
    // The panel draws the user's message while a real model thinks, and not during its search.
    async function* thinking() {
      await sleep(THINKING_MS);
      yield '';
      began = performance.now();
    }
    // Waiting for the page instead would poll it, on the cores that the search needs.
    const searched = new Promise<void>((resolve) =>
      model.play(
        { text: 'Searching.', more: thinking(), calls: [['search_files', { query }]] },
        () => {
          took = performance.now() - began;
          resolve();
          return { text };
        },
      ),
    );
    await editor.send('Search');
    await searched;
    await editor.transcript.getByText(text).waitFor();
    assert.match(model.seen.at(-1)!.results.join(), expected);
    await editor.idle();
    // Nor should the drawing of the reply slow whatever is timed next.
    await sleep(THINKING_MS);
    return took;
  };
}

async function code(): Promise<Row[]> {
  const cwd = scratch({ 'a.js': QUERY });
  const search = await searchIn(cwd);
  const rows: Row[] = [];
  let written = 0;
  for (const count of [30_000, 300_000]) {
    for (; written < count; written++)
      writeFiles(cwd, { [`src/${Math.floor(written / 100)}/${written}.js`]: CODE });
    const [ours, alone] = await alternately(5, [
      () => search(QUERY, /^a\.js:1: \w+$/),
      () =>
        timed(() =>
          promisify(execFile)(rgPath, ['--no-config', '--ignore-case', QUERY, '.'], { cwd }),
        ),
    ]);
    rows.push(
      ratio(
        `A search of ${count.toLocaleString('en')} files, against ripgrep alone`,
        ours!,
        alone!,
        'ms',
        ['at most', count === 30_000 ? 1.5 : 2],
      ),
    );
  }
  return [...rows, await longestBlock(cwd)];
}

/** This runs below the editor, where the event loop can be watched. */
async function longestBlock(folder: string): Promise<Row> {
  const host = await startHost({ folders: [folder] });
  await host.call('list_files', {});
  const delays = monitorEventLoopDelay({ resolution: 1 });
  delays.enable();
  for (const query of [QUERY, 'total', '.*Controller', '存在しない'])
    assert.equal(
      (await host.call('search_files', { query, regex: query.includes('*') })).outcome,
      'ok',
    );
  delays.disable();
  const measure = 'The longest block of the host by searches, 300,000 files';
  return { measure, value: delays.max / 1e6, unit: ' ms', target: ['at most', 50], detail: '' };
}

async function documents(): Promise<Row> {
  const lines = Array.from(
    { length: 40 },
    (_, n) => `議題${n}について話し合い、担当と期限を決めた。`,
  );
  const kinds = Object.entries({
    docx: word(lines.map((line) => paragraph(line)).join('')),
    xlsx: excel(lines.map((line) => [[46041, 14], line])),
    pdf: pdf(...lines.slice(0, 3)),
  });
  const files = Array.from(
    { length: 200 },
    (_, n) => [`${n}.${kinds[n % 3]![0]}`, kinds[n % 3]![1]] as const,
  );
  const search = await searchIn(
    scratch({ ...Object.fromEntries(files), 'a.docx': word(paragraph('索引')) }),
  );
  const once = () => search('索引', /^a\.docx:1: 索引$/);
  const first = await once();
  const [later] = await alternately(5, [once]);
  return ratio('A repeated search of 200 documents, against the first', later!, [first], 'ms', [
    'at most',
    0.2,
  ]);
}

export async function files() {
  return [await documents().finally(cleanUp), ...(await code())];
}
