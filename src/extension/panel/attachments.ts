// Builds attachments from what the editor has: unsaved text, selections and problems.
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import {
  attachmentLabel,
  checkImageSize,
  diskAttachment,
  imageAttachment,
  unlessSecret,
} from '../../core/agent/context/attachments.ts';
import { MAX_ATTACHMENTS } from '../../core/chat/draft.ts';
import type { Attachment } from '../../core/chat/events.ts';
import type { Workspace } from '../../core/tools/files/workspace.ts';
import { imageTypeOf } from '../../core/tools/files/images.ts';
import { linesOf, selectionsIn } from './active-file.ts';
import type { Secrets } from '../../core/secrets/secrets.ts';
import { t } from '../../base/l10n/translate.ts';

const MAX_PROBLEMS = 200;

/** Attaches a file as the editor has it, including unsaved changes. */
export async function fileAttachment(workspace: Workspace, uri: vscode.Uri): Promise<Attachment> {
  if (uri.scheme === 'file')
    return diskAttachment(workspace, uri.fsPath, (label) => editedText(uri, label));
  const label = await labelOf(workspace, uri);
  const mediaType = imageTypeOf(label);
  if (!mediaType)
    return { kind: 'file', label, parts: [{ type: 'text', text: await editedText(uri, label) }] };
  checkImageSize((await vscode.workspace.fs.stat(uri)).size);
  const data = Buffer.from(await vscode.workspace.fs.readFile(uri)).toString('base64');
  return imageAttachment(label, { mediaType, data });
}

async function editedText(uri: vscode.Uri, label: string): Promise<string> {
  const document = await vscode.workspace.openTextDocument(uri).then(undefined, () => {
    throw new Error(
      t(
        '"{label}" is binary or too large for the editor. Only text, documents and images can be attached.',
        { label },
      ),
    );
  });
  await checkDecoded(document, label);
  return document.getText();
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

async function labelOf(workspace: Workspace, uri: vscode.Uri): Promise<string> {
  return uri.scheme === 'file'
    ? attachmentLabel(workspace, uri.fsPath)
    : unlessSecret(path.posix.basename(uri.path), uri.path);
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
