// The system calls that go to the broker, and the seccomp filter that sends them there.
import fs from 'node:fs';
import { failure, O_PATH, O_TMPFILE, type ErrorCode } from './libc.ts';

/** Each call's number on x86-64 and on ARM64, which has only the forms that take a folder. */
const NUMBERS = {
  open: [2],
  creat: [85],
  openat: [257, 56],
  openat2: [437, 437],
  access: [21],
  faccessat: [269, 48],
  faccessat2: [439, 439],
  mkdir: [83],
  mkdirat: [258, 34],
  mknod: [133],
  mknodat: [259, 33],
  symlink: [88],
  symlinkat: [266, 36],
  link: [86],
  linkat: [265, 37],
  unlink: [87],
  rmdir: [84],
  unlinkat: [263, 35],
  rename: [82],
  renameat: [264, 38],
  renameat2: [316, 276],
  truncate: [76, 45],
  chmod: [90],
  fchmod: [91, 52],
  fchmodat: [268, 53],
  fchmodat2: [452, 452],
  chown: [92],
  fchown: [93, 55],
  lchown: [94],
  fchownat: [260, 54],
  utime: [132],
  utimes: [235],
  futimesat: [261],
  utimensat: [280, 88],
  setxattr: [188, 5],
  lsetxattr: [189, 6],
  fsetxattr: [190, 7],
  removexattr: [197, 14],
  lremovexattr: [198, 15],
  fremovexattr: [199, 16],
  bind: [49, 200],
  listen: [50, 201],
  connect: [42, 203],
  execve: [59, 221],
};

export type Syscall = keyof typeof NUMBERS;

/**
 * These are io_uring_setup, setxattrat and removexattrat. They would open or change
 * files unseen, and programs use the older calls where a kernel lacks them.
 */
const WITHHELD = [425, 463, 466];

const ARCHITECTURES: Partial<Record<string, { column: number; audit: number; seccomp: number }>> = {
  x64: { column: 0, audit: 0xc000003e, seccomp: 317 },
  arm64: { column: 1, audit: 0xc00000b7, seccomp: 277 },
};

export const ARCHITECTURE = ARCHITECTURES[process.arch] ?? unsupported();

function unsupported(): never {
  throw new Error(`the architecture ${process.arch} is not supported`);
}

export const SYSCALLS = new Map(
  Object.entries(NUMBERS).flatMap(([name, numbers]): [number, Syscall][] => {
    const number = numbers[ARCHITECTURE.column];
    return number === undefined ? [] : [[number, name as Syscall]];
  }),
);

export function numberOf(name: Syscall): number {
  return NUMBERS[name][ARCHITECTURE.column] ?? -1;
}

const { O_CREAT, O_DIRECTORY, O_RDWR, O_TRUNC, O_WRONLY, W_OK } = fs.constants;

type Instruction = [code: number, ifTrue: number, ifFalse: number, value: number];

/** The offsets in the kernel's `struct seccomp_data`. */
const [NUMBER, AUDIT_ARCH, ARGUMENTS] = [0, 4, 16];
/** The numbers of the x32 calls have this bit. */
const X32 = 0x40000000;

const load = (offset: number): Instruction => [0x20, 0, 0, offset];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff0000];
const NOTIFY: Instruction = [0x06, 0, 0, 0x7fc00000];
const refuse = (code: ErrorCode): Instruction => [0x06, 0, 0, 0x00050000 - failure(code)];
const ifEqual = (value: number, ...then: Instruction[]): Instruction[] => [
  [0x15, 0, then.length, value],
  ...then,
];
const ifAnyBit = (bits: number, then: Instruction): Instruction[] => [[0x45, 0, 1, bits], then];

/** A call passes unseen only for what its registers say, since a program can change its memory. */
function verdictOn(name: Syscall, seesReads: boolean): Instruction[] {
  const flags = load(ARGUMENTS + 8 * (name.includes('at') ? 2 : 1));
  if (name === 'open' || name === 'openat')
    return [
      flags,
      ...ifAnyBit(O_TMPFILE, NOTIFY),
      ...ifAnyBit(O_PATH | O_DIRECTORY, ALLOW),
      ...ifAnyBit(O_WRONLY | O_RDWR | O_CREAT | O_TRUNC, NOTIFY),
      seesReads ? NOTIFY : ALLOW,
    ];
  return name.includes('access') ? [flags, ...ifAnyBit(W_OK, NOTIFY), ALLOW] : [NOTIFY];
}

/** Returns the filter as an array of the kernel's `struct sock_filter`. */
export function compileFilter(seesReads: boolean): Buffer {
  const program: Instruction[] = [
    load(AUDIT_ARCH),
    [0x15, 1, 0, ARCHITECTURE.audit],
    refuse('ENOSYS'),
    load(NUMBER),
    [0x35, 0, 1, X32],
    refuse('ENOSYS'),
    ...WITHHELD.flatMap((number) => ifEqual(number, refuse('ENOSYS'))),
    ...[...SYSCALLS].flatMap(([number, name]) => ifEqual(number, ...verdictOn(name, seesReads))),
    ALLOW,
  ];
  const bytes = Buffer.alloc(8 * program.length);
  for (const [at, [code, ifTrue, ifFalse, value]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * at);
    bytes.writeUInt8(ifTrue, 8 * at + 2);
    bytes.writeUInt8(ifFalse, 8 * at + 3);
    bytes.writeUInt32LE(value, 8 * at + 4);
  }
  return bytes;
}
