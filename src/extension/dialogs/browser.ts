import * as vscode from 'vscode';

/** Resolves to false when the user turns down the editor's own question about the site. */
export async function openInBrowser(address: string, signal: AbortSignal): Promise<boolean> {
  // A modal dialog stays open after its question is withdrawn, and a late yes must open nothing.
  signal.throwIfAborted();
  // `openExternal` also accepts a string, and only then leaves the URL's escapes unchanged.
  return vscode.env.openExternal((await forwardInBrowser(address)) as unknown as vscode.Uri);
}

/**
 * Returns the address at which the user's browser reaches one of our local ports. Over SSH, the
 * port may be forwarded to another number.
 */
export async function externalAddress(address: string): Promise<string> {
  if (vscode.env.uiKind === vscode.UIKind.Web || !vscode.env.remoteName)
    return forwardInBrowser(address);
  const { port } = await externalOf(address);
  return Object.assign(new URL(address), { port }).href;
}

/**
 * An editor that runs in a browser forwards local addresses. Only the origin is forwarded here,
 * because code-server would drop the path.
 */
async function forwardInBrowser(address: string): Promise<string> {
  if (vscode.env.uiKind !== vscode.UIKind.Web) return address;
  const { origin, pathname, search, hash } = new URL(address);
  const base = await externalOf(origin);
  return base.origin === origin ? address : base.href.replace(/\/$/, '') + pathname + search + hash;
}

async function externalOf(address: string): Promise<URL> {
  return new URL((await vscode.env.asExternalUri(vscode.Uri.parse(address))).toString(true));
}
