// Work that needs a process of its own, such as under a memory cap. Prints what came of it as JSON.
import fs from 'node:fs';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { Log } from '../../../src/core/chat/log/log.ts';
import { startHost } from '../host.ts';
import { cleanUp } from '../scratch.ts';

import { attempts } from './network-jobs.ts';
import { crashInCall, crashInUndo, lockedFiles, fullDiskWithUndo } from './undo-jobs.ts';

const JOBS = {
  attempts,
  crashInCall,
  crashInUndo,
  lockedFiles,
  fullDiskWithUndo,

  async floods() {
    const s = {
      command: process.execPath,
      args: [path.join(import.meta.dirname, '../servers/noisy.mjs')],
    };
    const outcomes: Record<string, object> = {};
    for (const tool of [
      'stderr',
      'stdout',
      'progress',
      'logs',
      'pings',
      'nested',
      'endless',
      'backtracks',
      'loops',
      'huge',
    ]) {
      const host = await startHost({ servers: { s } });
      const { outcome, text } = await host.call(`s__${tool}`, { text: `${'a'.repeat(50)}!` });
      outcomes[tool] = {
        outcome,
        said: [
          text,
          ...host.notices(),
          ...host.events('decision').map(({ unchecked = '' }) => inEnglish(unchecked)),
          ...host.log.filter((line) => line.includes('left out')),
        ].join('\n'),
      };
      await cleanUp();
    }
    return outcomes;
  },

  /** `home` is a small file system. */
  async fullDisk(home = '') {
    const host = await startHost({ machine: { home } });
    const ballast = path.join(home, 'ballast');
    fs.writeFileSync(ballast, Buffer.alloc(150_000));
    const finished: string[] = [];
    let refusal = '';
    for (let count = 0; !refusal; count++) {
      const text = `${count} ${'words '.repeat(200)}`;
      try {
        const ending = await host.turn({ text });
        if (ending?.reason === 'failed') refusal = ending.message;
        else finished.push(text);
      } catch (error) {
        refusal = (error as Error).message;
      }
    }
    const lost = () => {
      const stored = JSON.stringify(Log.open(host.agent.chat.log.file).events);
      return finished.filter((text) => !stored.includes(text)).length;
    };
    const lostWhileFull = lost();
    fs.rmSync(ballast);
    const ending = await host.turn({ text: 'Again.' });
    return { refusal, finished: finished.length, lost: lostWhileFull + lost(), ending };
  },
};

const [job, ...args] = process.argv.slice(2);
console.log(JSON.stringify(await JOBS[job as keyof typeof JOBS](...args).finally(cleanUp)));
