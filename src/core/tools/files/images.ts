import path from 'node:path';

/** The largest image that every provider accepts. */
export const MAX_IMAGE_MB = 7.5;

export const IMAGE_TYPES: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
};

export function imageTypeOf(file: string): string | undefined {
  return IMAGE_TYPES[path.extname(file).toLowerCase()];
}
