// The entry point of the thread that `Reader` starts.
import { parentPort } from 'node:worker_threads';
import { causeIn } from '../../../base/errors/errors.ts';
import { runJob, type Job, type Outcome } from './reader-jobs.ts';
import type { Words } from '../../../base/l10n/phrase.ts';

export type ThreadMessage = { at: number } | { outcomes: Outcome[] } | { error: Words };

const post = (message: ThreadMessage): void => parentPort?.postMessage(message);

parentPort?.on('message', (job: Job) => {
  runJob(job, (at) => post({ at })).then(
    (outcomes) => post({ outcomes }),
    (error: unknown) => post({ error: causeIn(error) }),
  );
});
