// The broker: a process outside a Linux sandbox that opens and changes files on the sandbox's behalf.
//
// Mounts can protect only the paths that exist when a sandbox starts. So the sandbox gets every folder
// read-only, and a seccomp filter sends its file calls here, where each is judged by its path and its
// content. A call that gets past the broker meets the read-only mount. The descriptors that the broker
// hands out are those of the real files, so locks, mmap and inotify work as they do anywhere else.
//
// The main thread runs `launch.ts`, and a worker runs `serve.ts`. Every start of a sandbox waits for
// both, so each loads only its own code, and the two load side by side.
import { isMainThread, parentPort, Worker } from 'node:worker_threads';

const [, script = '', leftover] = process.argv;
// The worker prints nothing, and leading its output to this process's would load more of Node.
const options = { trackUnmanagedFds: false, stdout: true, stderr: true };
const worker = isMainThread && !leftover ? new Worker(script, options) : undefined;

async function run(): Promise<void> {
  if (worker) await (await import('./launch.ts')).launch(worker);
  else if (parentPort) await (await import('./serve.ts')).serve(parentPort);
  else if (leftover) (await import('../journal/epoch.ts')).sealLeftover(leftover);
}

void import('./die.ts').then(({ die }) => {
  worker?.on('error', die);
  return run().catch(die);
});
