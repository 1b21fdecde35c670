import fc from 'fast-check';
import { cleanUp } from './scratch.ts';

fc.configureGlobal({ seed: 20260119, numRuns: 300 });

export const mochaHooks = {
  async afterEach(this: Mocha.Context) {
    this.timeout(60_000);
    await cleanUp();
  },
};
