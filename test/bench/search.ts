import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { rankTools } from '../../src/core/tools/tool-search/ranking.ts';
import { startHost } from '../support/host.ts';
import { bareHttp } from '../support/servers/entries.ts';
import { realTools } from './corpus.ts';
import type { Row } from './figures.ts';
import { generatedTools } from '../support/generated-tools.ts';

type Lists = Awaited<ReturnType<typeof realTools>>;

export const REQUESTS = fs
  .readFileSync(path.join(import.meta.dirname, 'requests.tsv'), 'utf8')
  .split('\n')
  .filter((line) => /^[^#]/.test(line))
  .map((line) => {
    const [query = '', right = '', english] = line.split('\t');
    return { query, right: right.split(' '), english };
  });

export async function search() {
  const lists = await realTools();
  return [await firstRequest(lists), ...recall(lists)];
}

function recall(lists: Lists): Row[] {
  const offers = lists.flatMap(([server, tools]) =>
    tools.map(({ name: tool, description = '', inputSchema: schema }) => ({
      name: `${server}/${tool}`,
      server,
      tool,
      description,
      schema,
    })),
  );
  for (const name of REQUESTS.flatMap(({ right }) => right))
    assert.ok(
      offers.some((offer) => offer.name === name),
      `There is no ${name}.`,
    );

  const row = (
    which: string,
    requests: typeof REQUESTS,
    target?: Row['target'],
    among = offers,
  ): Row => {
    const hits = requests.filter(({ query, right }) =>
      rankTools(among, query)
        .slice(0, 5)
        .some(({ name }) => right.includes(name)),
    );
    const detail = `${hits.length} of ${requests.length}, among ${among.length.toLocaleString('en')} tools`;
    return {
      measure: `Right tool in the first five: ${which}`,
      detail,
      value: (100 * hits.length) / requests.length,
      unit: '%',
      target,
    };
  };
  const english = REQUESTS.filter(({ english }) => !english);
  const japanese = REQUESTS.filter(({ english }) => english);
  return [
    row(
      'English, held out',
      english.filter((_, index) => index % 3 === 2),
      ['at least', 90],
    ),
    row(
      'English, tuned on',
      english.filter((_, index) => index % 3 !== 2),
    ),
    row(
      'Japanese, searched for in English',
      japanese.map((request) => ({ ...request, query: request.english! })),
    ),
    row('Japanese, searched for as typed', japanese),
    row(
      'Japanese as typed, with generated tools added',
      japanese,
      ['at least', 70],
      [...offers, ...generatedTools(1000 - offers.length)],
    ),
  ];
}

/** The real tools, repeated under other names. */
async function firstRequest(lists: Lists): Promise<Row> {
  const real = lists.flatMap(([, tools]) => tools);
  const tools = Array.from({ length: 1000 }, (_, index) => ({
    ...real[index % real.length]!,
    name: `tool_${index}`,
  }));
  const host = await startHost({ servers: { s: await bareHttp(undefined, tools) } });
  await host.turn({ text: 'Hello.' });
  assert.equal(host.servers.all[0]!.listing!.tools.length, tools.length);
  const sent = JSON.stringify(host.model.bodies[0]!.tools).length;
  const all = JSON.stringify(
    tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
  ).length;
  return {
    measure: 'Tool definitions in the first request, of 1,000',
    detail: `${sent.toLocaleString('en')} / ${all.toLocaleString('en')} characters`,
    value: (100 * sent) / all,
    unit: '%',
    target: ['at most', 5],
  };
}
