// `npm test [-- unit|integration|faults|conformance|editor|live … mocha options]`
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { messageOf } from '../src/base/errors/errors.ts';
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
    await run(['mocha', ...files, '--parallel', '--jobs', jobs, ...options]).catch(
      (error: unknown) => failures.push(messageOf(error)),
    );
  if (failures.length > 0) throw new Error(failures.join('\n'));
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
