// A thread does not inherit the loader of TypeScript, so the product's script is imported from here.
import { register } from 'tsx/esm/api';

register();
await import('../../src/core/tools/files/reader-thread.ts');
