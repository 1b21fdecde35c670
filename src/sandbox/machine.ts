import type { Folder } from '../base/folders.ts';
import type { Limits } from './limits.ts';
import type { Command } from './process/command.ts';
import type { Watch } from './runnable/runnable-files.ts';

export interface EditorServer {
  name: string;
  /** It is absent for files that are no server's, but that a front end itself acts on. */
  launch?: Command;
  /** A change to these files makes the editor start the server again. */
  watch: Watch | undefined;
}

/** The system that commands are confined on. */
export interface Machine {
  platform: NodeJS.Platform;
  home: string;
  env: NodeJS.ProcessEnv;
  /** The folder that holds each confined command's private home. */
  storage: string;
  folders: () => readonly Folder[];
  /** The path of the bundle of `broker/main.ts`. */
  brokerScript: string;
  limits: () => Limits;
  /** Returns the servers that the editor starts by itself, outside any sandbox. */
  editorServers: () => readonly EditorServer[];
}
