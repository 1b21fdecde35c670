// `npm test [-- unit|integration|faults|conformance|editor|live … mocha options]`
import fs from 'node:fs';
import path from 'node:path';
import { pinnedOllama } from './ollama.ts';
import { fail, run, say, type Command } from './processes.ts';
import {
  buildPackage,
  ensureBubblewrap,
  findChromium,
  findEditor,
  node22,
  TOOLS,
} from './programs.ts';

const OFFLINE = ['unit', 'integration', 'faults', 'conformance', 'editor'];
const SUITES = [...OFFLINE, 'live'];

async function test(args: string[]): Promise<void> {
  const firstOption = args.findIndex((arg) => !SUITES.includes(arg));
  const [named, options] =
    firstOption < 0 ? [args, []] : [args.slice(0, firstOption), args.slice(firstOption)];
  const suites = named.length > 0 ? named : OFFLINE;

  const mocha = (chosen: string[]): Command => [
    'mocha',
    ...chosen.map((suite) => `test/${suite}/*.test.ts`),
    ...options,
  ];
  const [withEditor, without] = [
    suites.filter(needsEditor),
    suites.filter((suite) => !needsEditor(suite)),
  ];

  await ensureBubblewrap();
  if (suites.includes('integration')) await pinnedOllama();
  if (suites.includes('conformance')) await node22();
  say(`Running tests: ${suites.join(', ')}`);
  // Side by side, so the editor's report is held back until the other is out.
  const report = path.join(TOOLS, 'editor-tests.log');
  const both = withEditor.length > 0 && without.length > 0;
  fs.mkdirSync(TOOLS, { recursive: true });
  const output = both ? fs.openSync(report, 'w') : 'inherit';
  const outcomes = await Promise.allSettled([
    without.length > 0 && run(mocha(without)),
    withEditor.length > 0 &&
      prepareEditor().then(() => run(mocha(withEditor), { stdio: ['ignore', output, output] })),
  ]);
  if (both) console.log(fs.readFileSync(report, 'utf8'));
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

function needsEditor(suite: string): boolean {
  return suite === 'editor' || suite === 'live';
}

async function prepareEditor(): Promise<void> {
  await buildPackage();
  const editor = await findEditor();
  if (editor.type === 'code-server') await findChromium();
  say(
    `Editor tests use ${editor.type === 'desktop' ? 'desktop VS Code' : 'code-server in Chromium'}`,
  );
}

test(process.argv.slice(2)).catch(fail);
