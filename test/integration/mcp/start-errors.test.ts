import assert from 'node:assert/strict';
import { startHost } from '../../support/host.ts';

const frames = (frame: (at: number) => string) =>
  Array.from({ length: 30 }, (_, at) => frame(at)).join('\n');

/** What each runtime prints when a server fails to start, and the line that says why. */
const CRASHES = {
  python: [
    `Traceback (most recent call last):\n${frames((at) => `  File "/srv/app/module${at}.py", line 7, in load\n    return load(settings)\n           ^^^^^^^^^^^^^^`)}\nKeyError: 'DATABASE_URL'`,
    "KeyError: 'DATABASE_URL'",
  ],
  node: [
    `Error: Cannot find module 'pg'\n${frames((at) => `    at Module._load (node:internal/modules/cjs/loader:${at}:15)`)}\n\nNode.js v20.20.2`,
    "Cannot find module 'pg'",
  ],
  go: [
    `panic: no such table\n\ngoroutine 1 [running]:\n${frames((at) => `main.step${at}()\n\t/src/main.go:${at} +0x1d`)}`,
    'panic: no such table',
  ],
  wordy: [`ValueError: bad settings ${'x'.repeat(2000)}`, 'ValueError: bad settings'],
} as const;

describe("a server's start-up error", () => {
  it('reaches the model and the user with the line that names the cause', async () => {
    const servers = Object.entries(CRASHES).map(([name, [output]]) => [
      name,
      { command: 'sh', args: ['-c', 'printf "%s\\n" "$0" >&2; exit 1', output] },
    ]);
    const host = await startHost({
      servers: Object.fromEntries(servers) as Record<string, unknown>,
    });
    await host.turn({ text: 'Hello.' });
    for (const [, cause] of Object.values(CRASHES)) {
      assert.ok(host.model.seen[0]!.system.includes(cause), cause);
      assert.ok(host.notices().join().includes(cause), cause);
    }
  });
});
