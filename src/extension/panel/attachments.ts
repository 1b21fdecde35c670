// Builds attachments from the editor. `MessageDraft` redacts each one as the log would.
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { isSecretFile } from '../../base/secret-files.ts';
import { MAX_ATTACHMENTS } from '../../core/chat/draft.ts';
import type { Attachment } from '../../core/chat/events.ts';
import type { Workspace } from '../../core/tools/files/workspace.ts';
import { isDocument } from '../../core/tools/documents/documents.ts';
import { IMAGE_TYPES, imageTypeOf, MAX_IMAGE_MB } from '../../core/tools/files/images.ts';
import { linesOf, selectionsIn } from './active-file.ts';
import { documentAt, fileAt } from './text-editor.ts';
import type { Secrets } from '../../core/secrets/secrets.ts';
import { whyUnusable } from '../../core/models/compat/images.ts';
import { localize, t } from '../../base/l10n/translate.ts';

const MAX_PROBLEMS = 200;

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

/** Attaches a file as the editor has it, including unsaved changes. */
export async function fileAttachment(workspace: Workspace, uri: vscode.Uri): Promise<Attachment> {
  const label = await labelOf(workspace, uri);
  const mediaType = imageTypeOf(label);
  if (mediaType) {
    checkImageSize((await vscode.workspace.fs.stat(uri)).size);
    return imageAttachment(label, {
      mediaType,
      data: Buffer.from(await vscode.workspace.fs.readFile(uri)).toString('base64'),
    });
  }
  if (isDocument(label) && uri.scheme === 'file')
    return {
      kind: 'file',
      label,
      parts: [{ type: 'text', text: await documentAt(workspace, uri.fsPath, label) }],
    };
  const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => {
    throw new Error(
      t(
        '"{label}" is binary or too large for the editor. Only text, documents and images can be attached.',
        { label },
      ),
    );
  });
  await checkDecoded(document, label);
  return { kind: 'file', label, parts: [{ type: 'text', text: document.getText() }] };
}

/** Attaches each selection, or the whole file when nothing is selected. */
export async function selectionAttachments(
  workspace: Workspace,
  secrets: Secrets,
): Promise<Attachment[]> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error(t('No file is open.'));
  const { document } = editor;
  const selections = selectionsIn(editor);
  if (selections.length === 0) return [await fileAttachment(workspace, document.uri)];
  if (selections.length > MAX_ATTACHMENTS)
    throw new Error(
      t(
        'There are {count} selections, and a message takes {limit} attachments. Select fewer, or attach the file.',
        { count: selections.length, limit: MAX_ATTACHMENTS },
      ),
    );
  const file = await labelOf(workspace, document.uri);
  return Promise.all(
    selections.map(async (selection) => {
      const label = `${file}:${linesOf(selection)}`;
      await checkDecoded(document, label, selection);
      const [start, end] = [document.offsetAt(selection.start), document.offsetAt(selection.end)];
      const text = secrets.redactSlice(document.getText(), start, end);
      return { kind: 'selection', label, parts: [{ type: 'text', text }] };
    }),
  );
}

/** Attaches the workspace's errors, followed by its warnings. */
export async function problemsAttachment(workspace: Workspace): Promise<Attachment> {
  const lines: [string[], string[]] = [[], []];
  for (const [uri, diagnostics] of vscode.languages.getDiagnostics()) {
    // The problems of a file that may not be attached are left out, because a message can quote the
    // file.
    const file =
      diagnostics.length > 0 &&
      vscode.workspace.getWorkspaceFolder(uri) &&
      (await labelOf(workspace, uri).catch(() => undefined));
    if (!file) continue;
    for (const { severity, range, message } of diagnostics) {
      const kind = vscode.DiagnosticSeverity[severity].toLowerCase();
      lines
        .at(severity)
        ?.push(`${file}:${range.start.line + 1}:${range.start.character + 1}: ${kind}: ${message}`);
    }
  }
  const all = lines.flat();
  if (all.length === 0) throw new Error(t('The workspace has no errors or warnings.'));
  const more = all.length > MAX_PROBLEMS ? [`[And ${all.length - MAX_PROBLEMS} more.]`] : [];
  return {
    kind: 'problems',
    label: 'Problems',
    parts: [{ type: 'text', text: [...all.slice(0, MAX_PROBLEMS), ...more].join('\n') }],
  };
}

/** Refuses a secret file, and a link that leads out of the workspace, as the file tools do. */
async function labelOf(workspace: Workspace, uri: vscode.Uri): Promise<string> {
  const onDisk = uri.scheme === 'file';
  const inside = onDisk && vscode.workspace.getWorkspaceFolder(uri);
  const label = inside
    ? (await fileAt(workspace, uri.fsPath)).displayPath
    : path.posix.basename(uri.path);
  const judged = inside ? label : onDisk ? await fs.realpath(uri.fsPath) : uri.path;
  if (isSecretFile(judged))
    throw new Error(
      t('"{label}" is a kind of file that holds secrets, and is not attached.', { label }),
    );
  return label;
}

/** The editor turns bytes that are not valid in its encoding into replacement characters. */
async function checkDecoded(
  document: vscode.TextDocument,
  label: string,
  range?: vscode.Range,
): Promise<void> {
  const { uri, encoding } = document;
  if (!document.getText(range).includes('\ufffd') || uri.scheme !== 'file') return;
  if (encoding.startsWith('utf8') && isUtf8(await fs.readFile(uri.fsPath))) return;
  throw new Error(
    t(
      '"{label}" is not valid {encoding}. Open it, choose Reopen with Encoding, and attach it again.',
      { label, encoding },
    ),
  );
}

function checkImageSize(bytes: number): void {
  if (bytes > MAX_IMAGE_MB * 1e6)
    throw new Error(
      t('That image is larger than {limit} MB. Attach a smaller one.', { limit: MAX_IMAGE_MB }),
    );
}
