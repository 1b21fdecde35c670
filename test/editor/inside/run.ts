// The entry that the editor calls. The suite is bundled in, so mocha has no files to load.
import { format } from 'node:util';

export async function run() {
  const { default: Mocha } = await import('mocha');
  // The marker sets these lines apart from everything else that the editor logs.
  Mocha.reporters.Base.consoleLog = (...args: unknown[]) =>
    console.log(`[inside] ${format(...args)}`);
  const mocha = new Mocha({ timeout: 20_000, failZero: true, color: false });
  mocha.suite.emit('pre-require', globalThis, 'inside', mocha);
  await import('./extension.test.ts');
  await import('./language-models.test.ts');
  const failures = await new Promise<number>((resolve) => mocha.run(resolve));
  if (failures > 0) throw new Error(`${failures} failed inside the extension host.`);
}
