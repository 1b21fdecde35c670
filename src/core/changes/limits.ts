/** The settings under `rootbound.undo`. */
export interface UndoLimits {
  enabled: boolean;
  maxFileMegabytes: number;
  /** This is for the versions that chats keep. A window's snapshots may use as much again. */
  maxStoreMegabytes: number;
  maxSeconds: number;
  keepDays: number;
}

export const DEFAULT_UNDO_LIMITS: UndoLimits = {
  enabled: true,
  maxFileMegabytes: 2000,
  maxStoreMegabytes: 10_000,
  maxSeconds: 30,
  keepDays: 30,
};

export const MEGABYTE = 2 ** 20;
export const DAY_MS = 86_400_000;
