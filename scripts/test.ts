// `npm test [-- unit|integration|faults|conformance|editor|live … mocha options]`
import { pinnedOllama } from './ollama.ts';
import { fail, run, say } from './processes.ts';
import {
  buildPackage,
  ensureBubblewrap,
  findHeadlessChromium,
  findEditor,
  node22,
} from './programs.ts';

// The slowest first, so that both jobs end together.
const OFFLINE = ['editor', 'integration', 'faults', 'conformance', 'unit'];
const SUITES = [...OFFLINE, 'live'];

async function test(args: string[]): Promise<void> {
  const firstOption = args.findIndex((arg) => !SUITES.includes(arg));
  const [named, options] =
    firstOption < 0 ? [args, []] : [args.slice(0, firstOption), args.slice(firstOption)];
  const suites = named.length > 0 ? named : OFFLINE;

  await ensureBubblewrap();
  if (suites.includes('integration')) await pinnedOllama();
  if (suites.some((suite) => suite !== 'unit')) await node22();
  if (suites.some(needsEditor)) await prepareEditor();
  say(`Running tests: ${suites.join(', ')}`);
  // The tests in editor/inside run in the extension host, and not here.
  const files = suites.map((suite) => `test/${suite}/${suite === 'editor' ? '' : '**/'}*.test.ts`);
  // An editor keeps a core busy. The other tests mostly wait for processes, so more of them fit.
  const jobs = suites.includes('editor') ? '2' : '4';
  // In parallel, mocha's fail-zero counts every file that a filter leaves empty as a failure.
  const isFiltered = options.some((option) => /^(-[gf]|--f?grep)\b/.test(option));
  const parallel = suites.includes('live') || isFiltered ? [] : ['--parallel', '--jobs', jobs];
  await run(['mocha', ...files, ...parallel, ...options]);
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
