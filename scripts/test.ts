// `npm test [-- unit|integration|faults|conformance|editor|live … mocha options]`
import { pinnedOllama } from './ollama.ts';
import { fail, run, say } from './processes.ts';
import { buildPackage, ensureBubblewrap, findChromium, findEditor, node22 } from './programs.ts';

const OFFLINE = ['unit', 'integration', 'faults', 'conformance', 'editor'];
const SUITES = [...OFFLINE, 'live'];

async function test(args: string[]): Promise<void> {
  const firstOption = args.findIndex((arg) => !SUITES.includes(arg));
  const [named, options] =
    firstOption < 0 ? [args, []] : [args.slice(0, firstOption), args.slice(firstOption)];
  const suites = named.length > 0 ? named : OFFLINE;

  await ensureBubblewrap();
  if (suites.includes('integration')) await pinnedOllama();
  if (suites.includes('conformance')) await node22();
  if (suites.includes('editor') || suites.includes('live')) {
    await buildPackage();
    const editor = await findEditor();
    if (editor.type === 'code-server') await findChromium();
    say(
      `Editor tests use ${editor.type === 'desktop' ? 'desktop VS Code' : 'code-server in Chromium'}`,
    );
  }
  say(`Running tests: ${suites.join(', ')}`);
  await run(['mocha', ...suites.map((suite) => `test/${suite}/*.test.ts`), ...options]);
}

test(process.argv.slice(2)).catch(fail);
