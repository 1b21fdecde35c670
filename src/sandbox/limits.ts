import os from 'node:os';

/** What one command or server may use, with all of its children. Only the Linux sandbox enforces this. */
export interface Limits {
  /** This holds for /tmp and for /dev/shm, which are both kept in memory. */
  tmpMegabytes: number;
  memoryMegabytes: number;
  processes: number;
}

/** Takes the settings under `rootbound.sandbox`, in which 0 stands for the default. */
export function limitsInEffect({ tmpMegabytes, memoryMegabytes, processes }: Limits): Limits {
  const whole = (given: number, otherwise: number): number =>
    Math.floor(given >= 1 ? given : otherwise);
  return {
    tmpMegabytes: whole(tmpMegabytes, 2048),
    memoryMegabytes: whole(memoryMegabytes, os.totalmem() / 2 / 2 ** 20),
    processes: whole(processes, 1024),
  };
}

/** The broker prints these among the sandbox's own output, which is never translated. */
export function limitMessages(limits: Limits): Record<keyof Limits, string> {
  return {
    tmpMegabytes: `The sandbox's temporary folder was full, at ${limits.tmpMegabytes} MB. The setting rootbound.sandbox.tmpMegabytes raises that.`,
    memoryMegabytes: `The sandbox was ended, because it used over ${limits.memoryMegabytes} MB of memory. The setting rootbound.sandbox.memoryMegabytes raises that.`,
    processes: `The sandbox was ended, because it ran over ${limits.processes} processes. The setting rootbound.sandbox.processes raises that.`,
  };
}
