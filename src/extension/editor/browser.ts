import * as vscode from 'vscode';

/** Resolves to false when the user turns down the editor's own question about the site. */
export async function openInBrowser(address: string): Promise<boolean> {
  // The editor also takes a string, and only then leaves the address's escapes as they are.
  return vscode.env.openExternal((await forwarded(address)) as unknown as vscode.Uri);
}

/** An editor in a browser forwards a local address, and code-server then drops its path. */
export async function forwarded(address: string): Promise<string> {
  if (vscode.env.uiKind !== vscode.UIKind.Web) return address;
  const { origin, pathname, search, hash } = new URL(address);
  const base = new URL((await vscode.env.asExternalUri(vscode.Uri.parse(origin))).toString(true));
  return base.origin === origin ? address : base.href.replace(/\/$/, '') + pathname + search + hash;
}
