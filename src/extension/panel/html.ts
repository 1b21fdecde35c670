import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { translations } from '../../base/l10n/translate.ts';

/** The panel's page. It can run its one script, and load nothing from the network. */
export function panelHtml(webview: vscode.Webview, assets: vscode.Uri): string {
  const nonce = randomUUID();
  const asset = (name: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    'img-src data:',
    'media-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ].join('; ');

  return `<!doctype html>
<html lang="${translations().language}">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Rootbound</title>
    <link rel="stylesheet" href="${asset('style.css')}">
  </head>
  <body>
    <script id="translations" type="application/json">${JSON.stringify(translations()).replaceAll('<', '\\u003c')}</script>
    <script nonce="${nonce}" src="${asset('main.js')}"></script>
  </body>
</html>`;
}
