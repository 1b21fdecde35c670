import vm from 'node:vm';

const context = vm.createContext({ job: undefined });
const script = new vm.Script('job()');

export class DeadlineError extends Error {}

/**
 * Runs synchronous work that involves someone else's regular expression. A pattern that
 * backtracks without end would freeze every extension, and only a `vm` time-out interrupts one.
 */
export function withDeadline<T>(ms: number, job: () => T): T {
  context.job = job;
  try {
    return script.runInContext(context, { timeout: ms }) as T;
  } catch (error) {
    const timedOut = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    throw timedOut ? new DeadlineError(`it took more than ${ms} ms`) : error;
  } finally {
    context.job = undefined;
  }
}
