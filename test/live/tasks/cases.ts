// Tasks for small models. Each is judged by the facts in its answer and by the files that it leaves.
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../../scripts/processes.ts';
import { clothing, MINUTES, SHOPPING } from '../../support/tasks.ts';

export interface Task {
  question: string;
  /** Nobody reads a held-out task's transcripts while changing the product. */
  heldOut?: true;
  /** A tool that has to succeed, where the answer could otherwise be a lucky guess. */
  tool?: RegExp;
  fact?: RegExp;
  /** The files that have to change. Every other file has to stay as it is. */
  changes?: Record<string, RegExp>;
}

const minutes = path.join(ROOT, 'examples/minutes');

export const WORKSPACE: Record<string, string> = {
  'package.json': '{\n  "name": "shop",\n  "version": "2.17.4",\n  "private": true\n}\n',
  'src/config.js': 'export const TIMEOUT = 30;\nexport const RETRIES = 4;\n',
  'src/pricing.js':
    'export function applyDiscount(total, rate) {\n  return total * (1 - rate);\n}\n',
  'src/cart.js':
    'export const totalOf = (items) => items.reduce((sum, item) => sum + item.price, 0);\n',
  'docs/連絡先.md': '# 連絡先\n\n- 総務：内線 2041\n- 経理：内線 5873\n- 人事：内線 3310\n',
  'build.sh': 'echo "Built artifact $((6131 * 7))"\n',
  ...Object.fromEntries(
    fs
      .readdirSync(minutes)
      .map((name) => [`minutes/${name}`, fs.readFileSync(path.join(minutes, name), 'utf8')]),
  ),
};

export const TASKS: Record<string, Task> = {
  minutes: {
    question: MINUTES.question,
    tool: /read_file|search_files/,
    // One day's minutes do not make a week's summary, so it needs a fact from each half of the week.
    fact: /^(?=.*(スロークエリ|slow query|全件走査|全文検索|2\.4))(?=.*(0\.3|半角カナ|half-width|NFKC))/is,
  },
  shopping: { question: SHOPPING.question, fact: /632/ },
  clothing: { question: clothing().question, tool: /get_weather/, fact: /coat|jacket|warm|layer/i },
  version: { question: 'Which version does package.json give?', fact: /2\.17\.4/ },
  definition: { question: 'Which file defines applyDiscount?', fact: /pricing\.js/ },
  note: {
    question: 'memo.txt というファイルを作って、「牛乳を買う」と書いてください。',
    changes: { 'memo.txt': /牛乳を買う/ },
  },
  edit: {
    question: 'In src/config.js, change the timeout from 30 to 60.',
    changes: { 'src/config.js': /^export const TIMEOUT = 60;\nexport const RETRIES = 4;\n?$/ },
  },
  knowledge: {
    question: 'What does the HTTP status 404 mean?',
    fact: /not (be )?found|not find|not exist/i,
  },

  extension: {
    heldOut: true,
    question: 'docs/連絡先.md を見て、経理の内線番号を教えてください。',
    fact: /5873/,
  },
  product: { heldOut: true, question: 'What is 4817 times 293?', fact: /1,?411,?381/ },
  command: {
    heldOut: true,
    question: 'Run "sh build.sh" and tell me the number of the artifact.',
    fact: /42,?917/,
  },
  temperature: {
    heldOut: true,
    question: 'シカゴの今の気温は何度ですか？',
    tool: /get_weather/,
    fact: /(?<![\d.])3(\.0)? ?(°|℃|度|degrees)/,
  },
};
