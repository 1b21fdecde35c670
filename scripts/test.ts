// `npm test [-- unit|integration|faults|conformance|editor|live … mocha options]`
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import crossSpawn from 'cross-spawn';
import { pinnedOllama } from './ollama.ts';
import { fail, ROOT, run, say } from './processes.ts';
import {
  buildPackage,
  ensureBubblewrap,
  findHeadlessChromium,
  findEditor,
  node22,
  powerShell7,
} from './programs.ts';

// The slowest suites and files go first, so that the jobs end together.
const OFFLINE = ['editor', 'faults', 'conformance', 'integration', 'unit'];
const SLOWEST_IN_EDITOR = [
  'panel',
  'models',
  'servers',
  'guard',
  'context',
  'planning',
  'japanese',
  'workspace',
];
const SUITES = [...OFFLINE, 'live'];

async function test(args: string[]): Promise<void> {
  const firstOption = args.findIndex((arg) => !SUITES.includes(arg));
  const [named, options] =
    firstOption < 0 ? [args, []] : [args.slice(0, firstOption), args.slice(firstOption)];
  const suites = named.length > 0 ? named : OFFLINE;

  await ensureBubblewrap();
  if (suites.includes('integration')) await pinnedOllama();
  if (suites.includes('integration') && process.platform === 'linux') await powerShell7();
  if (suites.some((suite) => suite !== 'unit')) await node22();
  if (suites.some(needsEditor)) await prepareEditor();
  say(`Running tests: ${suites.join(', ')}`);
  // In parallel, mocha's fail-zero counts every file that a filter leaves empty as a failure.
  const isFiltered = options.some((option) => /^(-[gf]|--f?grep)\b/.test(option));
  if (suites.includes('live') || isFiltered)
    return run(['mocha', ...suites.flatMap(filesOf), ...options]);

  // An editor keeps a core busy. The other tests mostly wait for processes, so more of them fit.
  const stages = [
    { jobs: '2', files: suites.filter(needsEditor).flatMap(filesOf) },
    { jobs: '4', files: suites.filter((suite) => !needsEditor(suite)).flatMap(filesOf) },
  ];
  const failures: string[] = [];
  for (const { jobs, files } of stages.filter((stage) => stage.files.length > 0))
    failures.push(...(await failuresOf([...files, '--parallel', '--jobs', jobs, ...options])));
  if (failures.length > 0) throw new Error(['Failed:', ...failures].join('\n'));
}

/** Runs mocha, and gives each failure's title and the beginning of its error, for the last lines. */
async function failuresOf(args: string[]): Promise<string[]> {
  const colour = process.stdout.isTTY ? ['--color'] : [];
  const mocha = crossSpawn('mocha', [...colour, ...args], {
    cwd: ROOT,
    stdio: ['inherit', 'pipe', 'inherit'],
  });
  let output = '';
  mocha.stdout?.setEncoding('utf8').on('data', (text: string) => {
    output += text;
    process.stdout.write(text);
  });
  const [code] = (await once(mocha, 'close')) as [unknown];
  if (code === 0) return [];
  const [, ...report] = stripVTControlCharacters(output).split(/^ {2}\d+ failing$/m);
  const entries = report
    .at(-1)
    ?.split(/^ {2}\d+\) /m)
    .slice(1);
  if (!entries) return [`- mocha ${args.join(' ')}`];
  return entries.map((entry) => {
    const [title = '', ...error] = entry
      .split(/(?<=:)\n/)
      .map((part) => part.replace(/\s+/g, ' ').trim());
    const place = /test[\\/](?!support)[\w\\/.-]+:\d+/.exec(entry)?.[0] ?? '';
    return `- ${title} ${place}\n  ${error.join(' ').slice(0, 300)}`;
  });
}

function filesOf(suite: string): string[] {
  if (suite !== 'editor') return [`test/${suite}/**/*.test.ts`];
  // The tests in editor/inside run in the extension host, and not here.
  const all = readdirSync(path.join(ROOT, 'test/editor')).filter((it) => it.endsWith('.test.ts'));
  const slowest = SLOWEST_IN_EDITOR.map((name) => `${name}.test.ts`).filter((it) =>
    all.includes(it),
  );
  return [...new Set([...slowest, ...all])].map((file) => `test/editor/${file}`);
}

function needsEditor(suite: string): boolean {
  return suite === 'editor' || suite === 'live';
}

async function prepareEditor(): Promise<void> {
  await buildPackage();
  const editor = await findEditor();
  if (editor.type === 'code-server') await findHeadlessChromium();
  say(
    `Editor tests use ${editor.type === 'desktop' ? 'desktop VS Code' : 'code-server in Chromium'}`,
  );
}

test(process.argv.slice(2)).catch(fail);
