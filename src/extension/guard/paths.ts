import path, { type PlatformPath } from 'node:path';

/** Whether `target` is `folder` or lies below it. Both must be absolute, with links resolved. */
export function isInside(folder: string, target: string, rules: PlatformPath = path): boolean {
  const relative = rules.relative(folder, target);
  return relative.split(rules.sep)[0] !== '..' && !rules.isAbsolute(relative);
}
