import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { digestOf } from '../../base/digest.ts';
import { isJsonObject, parseJson } from '../../base/json.ts';
import { renameSync } from '../../base/windows/rename.ts';

/**
 * Keeps each key in a file of its own. Unlike the editor's state, a value is on disk when `update`
 * returns, every window sees it at once, and two windows cannot overwrite each other's keys.
 */
export class FileStore {
  constructor(private readonly folder: string) {}

  /** Returns null for a damaged file, so that a caller can tell it from a missing value. */
  get(key: string): unknown {
    // Each window looks for a dozen old keys of each server, mostly in a store that was never made.
    const file = fs.existsSync(this.folder) && this.fileOf(key);
    if (!file || !fs.existsSync(file)) return undefined;
    const record = parseJson(fs.readFileSync(file, 'utf8'));
    return isJsonObject(record) ? record.value : null;
  }

  update(key: string, value: unknown): void {
    const file = this.fileOf(key);
    const part = `${file}.${randomUUID()}.part`;
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(part, JSON.stringify({ key, value }), { mode: 0o600 });
    renameSync(part, file);
  }

  private fileOf(key: string): string {
    return path.join(this.folder, `${digestOf(key)}.json`);
  }
}
