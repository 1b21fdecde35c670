// Each parser that the project wrote, on good input that has been spliced. It may refuse, but only on purpose.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { WordedError } from '../../../src/base/errors/errors.ts';
import { Log } from '../../../src/core/chat/log/log.ts';
import { TraceFile } from '../../../src/core/chat/log/trace-file.ts';
import { parseRules } from '../../../src/core/permissions/rules.ts';
import { PLAIN_DIALECT, portableSchema } from '../../../src/core/models/compat/schema.ts';
import { keywordCallsIn } from '../../../src/core/models/compat/keyword-calls.ts';
import { recoverCalls } from '../../../src/core/models/compat/written-calls.ts';
import { rankTools } from '../../../src/core/tools/tool-search/ranking.ts';
import { readConfigFile } from '../../../src/mcp/config/config-file.ts';
import { misusesHeaders } from '../../../src/mcp/session/header-params.ts';
import { readPasted } from '../../../src/mcp/config/parse-pasted.ts';
import { templateVariables } from '../../../src/mcp/uri-template.ts';
import { fieldsFor } from '../../../src/core/tools/arguments/form.ts';
import { renderMarkdown } from '../../../src/webview/markdown.ts';
import { scratch } from '../../support/scratch.ts';

const CONFIG =
  '{"inputs":[{"id":"k"}],"servers":{"a":{"command":"x","args":["${input:k}","${env:A}"],"env":{"A":1},"access":{"read":["~"]}},"b":{"url":"http://a/${B:-c}","headers":{"a":"b"}}}}';
const SCHEMA =
  '{"type":"object","properties":{"a":{"$ref":"#/$defs/a"},"b":{"type":"array","items":{"enum":[1]},"default":[]},"c":{"type":"string","x-mcp-header":"C","oneOf":[{"const":"a"}]}},"required":["a"],"$defs":{"a":{"anyOf":[{"$ref":"#"}]}}}';
const CHAT =
  '{"format":"rootbound-chat","version":1}\n{"at":1,"event":{"type":"user","text":"a"}}\n';
const PIECES = [
  'null',
  '[]',
  '{}',
  '"',
  '\\',
  ',',
  ':',
  '${',
  '\n',
  '\0',
  '\ud800',
  '%',
  '1e999',
  '"__proto__"',
  '"constructor"',
  '```',
  '日',
];

function spliced(sample: string) {
  const edit = fc.tuple(fc.nat(sample.length), fc.nat(8), fc.constantFrom('', ...PIECES));
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits.reduce(
        (text, [at, cut, piece]) => text.slice(0, at) + piece + text.slice(at + cut),
        sample,
      ),
    );
}

/** Still JSON, with one value of another kind. */
function reshaped(sample: string) {
  const other = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom(null, [null], '__proto__', '#/%', 'toString'),
  );
  return fc.tuple(fc.nat(sample.split(/[:[]/).length - 2), other).map(([at, value]) => {
    let count = 0;
    return JSON.stringify(
      JSON.parse(sample, (key, given: unknown) => (key && count++ === at ? value : given)),
    );
  });
}

const json = (text: string) => JSON.parse(text) as Record<string, unknown>;
const either = (sample: string) => fc.oneof(spliced(sample), reshaped(sample));

describe('damaged input', () => {
  const variables = { folder: '/w', folders: [], home: '/h', env: {} };
  const TOTAL: [string, fc.Arbitrary<string>, (text: string) => unknown][] = [
    ['a config file', either(CONFIG), (text) => readConfigFile('mcp.json', text, variables)],
    [
      'rules',
      reshaped('[{"tool":"a/*","args":{"b":"^c$"},"action":"deny"}]'),
      (text) => parseRules(JSON.parse(text)),
    ],
    [
      'a schema, for a model',
      reshaped(SCHEMA),
      (text) => portableSchema(json(text), PLAIN_DIALECT),
    ],
    ['a schema, for a form', reshaped(SCHEMA), (text) => fieldsFor(json(text))],
    ['a schema, for headers', reshaped(SCHEMA), (text) => misusesHeaders(json(text))],
    [
      'a call written as text',
      spliced('<tool_call>{"name":"a","arguments":{"b":[1]}}</tool_call>'),
      (text) => recoverCalls([{ type: 'text', text }], { tools: [], messages: [] }, true),
    ],
    [
      'a call with keywords',
      spliced(`[a(b='c', d=[1]), a({"b": 1})] [a b=c]`),
      (text) => keywordCallsIn(text, [{ name: 'a', description: '', schema: {} }]),
    ],
    [
      'a reply',
      spliced('**「あ」**は [a](src/a.ts:1) `b.ts`\n\n|a|\n|-:|\n|b|\n```ts\nlet a\n```'),
      renderMarkdown,
    ],
    [
      'a search',
      spliced('getIssue 天気 PRs'),
      (text) =>
        rankTools([{ name: 'a', server: text, tool: text, description: text, schema: {} }], text),
    ],
  ];
  for (const [what, input, parse] of TOTAL)
    it(`never makes ${what} throw`, () =>
      fc.assert(fc.property(input, (text) => void parse(text))));

  const REFUSING: typeof TOTAL = [
    [
      'a pasted entry',
      fc.oneof(either(CONFIG), spliced('A=1 npx -y "a b" --c')),
      (text) => readPasted(text),
    ],
    ['an address template', spliced('lib://{a}/{+b}{?c,d*}'), templateVariables],
  ];
  for (const [what, input, parse] of REFUSING) {
    it(`is read or refused as ${what}`, () =>
      fc.assert(
        fc.property(input, (text) => {
          try {
            parse(text);
          } catch (error) {
            if (!(error instanceof WordedError) && (error as Error).constructor !== Error)
              throw error;
          }
        }),
      ));
  }

  it('in a stored chat or trace is read or refused, and left as it is', () => {
    const file = path.join(scratch({ 'traces.v1/a.jsonl': '' }), 'a.jsonl');
    fc.assert(
      fc.property(
        spliced(CHAT),
        spliced('{"step":"a","to":"b","base":"a","shared":1,"rest":"c"}'),
        (chat, trace) => {
          fs.writeFileSync(file, chat);
          fs.writeFileSync(path.join(file, '../traces.v1/a.jsonl'), trace);
          new TraceFile({ file, id: 'a' }).requestOf('a');
          try {
            Log.open(file);
          } catch (error) {
            assert.match((error as Error).message, /The file was left as it is/);
          }
          assert.equal(fs.readFileSync(file, 'utf8'), chat.toWellFormed());
        },
      ),
    );
  });
});
