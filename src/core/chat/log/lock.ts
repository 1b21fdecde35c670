// Lets one process at a time write to a chat. Each claim is an empty file that is named after the
// chat and the process. This is a stored format: see docs/architecture.md.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { isAlive } from '../../../base/is-alive.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { cannotSave, Failure } from '../failure.ts';

/** A dead process's id can be given to another, so a claim also ends when it is not renewed. */
const RENEW_MS = 5000;
const EXPIRE_MS = 60_000;

export class ChatLock {
  private readonly folder: string;
  private readonly prefix: string;
  private readonly own: string;

  constructor({ file, id }: { file: string; id: string }) {
    this.folder = path.join(path.dirname(file), 'locks.v1');
    this.prefix = `${id}.`;
    this.own = path.join(this.folder, `${this.prefix}${process.pid}.${randomUUID()}`);
  }

  isHeldElsewhere(): boolean {
    return this.otherClaims().some((file) => this.isLive(file));
  }

  /** Returns the function that releases the lock. Throws if another process holds it. */
  acquire(): () => void {
    const claim = (): void => fs.writeFileSync(this.own, '');
    try {
      fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      claim();
    } catch (error) {
      throw cannotSave(error);
    }
    const renewal = setInterval(() => ignoreErrors(claim), RENEW_MS).unref();
    const release = (): void => {
      clearInterval(renewal);
      ignoreErrors(() => fs.rmSync(this.own));
    };
    // The claim is made before this check, so that of two processes at least one sees the other.
    for (const file of this.otherClaims())
      if (this.isLive(file)) {
        release();
        throw new Failure(
          phrase(
            'This chat is running in another window. Wait until it ends, or start a new chat.',
          ),
        );
      } else ignoreErrors(() => fs.rmSync(file));
    return release;
  }

  private otherClaims(): string[] {
    return (ignoreErrors(() => fs.readdirSync(this.folder)) ?? [])
      .filter((name) => name.startsWith(this.prefix))
      .map((name) => path.join(this.folder, name))
      .filter((file) => file !== this.own);
  }

  private isLive(file: string): boolean {
    const renewed = ignoreErrors(() => fs.statSync(file).mtimeMs) ?? 0;
    const pid = parseInt(path.basename(file).slice(this.prefix.length));
    return Date.now() - renewed < EXPIRE_MS && isAlive(pid);
  }
}

/** Another process can remove a claim at any moment, and one that cannot be removed expires. */
function ignoreErrors<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
