// Decides what may be attached to a message. `MessageDraft` redacts each attachment as the log would.
import fs from 'node:fs/promises';
import path from 'node:path';
import { isInside } from '../../../base/folders.ts';
import { localize, t } from '../../../base/l10n/translate.ts';
import { isSecretFile } from '../../../base/secret-files.ts';
import type { Attachment } from '../../chat/events.ts';
import { whyUnusable } from '../../models/compat/images.ts';
import { isDocument } from '../../tools/documents/documents.ts';
import { IMAGE_TYPES, imageTypeOf, MAX_IMAGE_MB } from '../../tools/files/images.ts';
import { documentAt, fileAt } from '../../tools/files/whole-file.ts';
import type { Workspace } from '../../tools/files/workspace.ts';

export function imageAttachment(
  label: string,
  { mediaType, data }: { mediaType: string; data: string },
): Attachment {
  if (!Object.values(IMAGE_TYPES).includes(mediaType))
    throw new Error(t('Only PNG, JPEG, GIF and WebP images can be attached.'));
  checkImageSize(Buffer.byteLength(data, 'base64'));
  const image = { type: 'image', mediaType, data } as const;
  const why = whyUnusable(image);
  if (why) throw new Error(t('Not attached: {why}.', { why: localize(why) }));
  return { kind: 'image', label, parts: [image] };
}

/** An editor passes `editedText`, so that a text file is attached with its unsaved changes. */
export async function diskAttachment(
  workspace: Workspace,
  file: string,
  editedText?: (label: string) => Promise<string>,
): Promise<Attachment> {
  const label = await attachmentLabel(workspace, file);
  const mediaType = imageTypeOf(label);
  if (mediaType) {
    checkImageSize((await fs.stat(file)).size);
    return imageAttachment(label, { mediaType, data: await fs.readFile(file, 'base64') });
  }
  const text =
    editedText && !isDocument(label) ? editedText(label) : documentAt(workspace, file, label);
  return { kind: 'file', label, parts: [{ type: 'text', text: await text }] };
}

/** Refuses a secret file, and a link that leads out of the workspace, as the file tools do. */
export async function attachmentLabel(workspace: Workspace, file: string): Promise<string> {
  if (!workspace.folders().some((folder) => isInside(folder.path, file)))
    return unlessSecret(path.basename(file), await fs.realpath(file));
  return unlessSecret((await fileAt(workspace, file)).displayPath);
}

/** Returns the label, and throws if the path is that of a secret file. */
export function unlessSecret(label: string, file = label): string {
  if (!isSecretFile(file)) return label;
  throw new Error(
    t('"{label}" is a kind of file that holds secrets, and is not attached.', { label }),
  );
}

export function checkImageSize(bytes: number): void {
  if (bytes > MAX_IMAGE_MB * 1e6)
    throw new Error(
      t('That image is larger than {limit} MB. Attach a smaller one.', { limit: MAX_IMAGE_MB }),
    );
}
