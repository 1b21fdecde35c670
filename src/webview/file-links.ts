// Turns the names of files in a reply into links, once the host has found them in the workspace.
import { ask } from './host.ts';
import { mayNameFile } from './paths.ts';
import type { FileMention } from './protocol.ts';

/** A piece of a block that may name files: a run of text, a code span, or the address of a link. */
interface Piece {
  text: string;
  /** The host's last answer, which is about an earlier `text` while a stream makes that grow. */
  found?: { text: string; mentions: FileMention[] };
}

export class FileLinks {
  /** The pieces of each block, in the order of the page. */
  private readonly blocks: Piece[][] = [];
  private readonly unanswered = new Set<number>();
  private isAsking = false;

  /** Adds the links that are known to a block that has just been parsed. */
  addTo(block: DocumentFragment, index: number): void {
    const earlier = this.blocks[index] ?? [];
    this.blocks[index] = nodesIn(block).map((node, at) => {
      const text = node instanceof Text ? node.data : (node.dataset.address ?? '');
      const piece = Object.assign(earlier[at] ?? {}, { text });
      const { found }: Piece = piece;
      if (found?.text !== text) this.unanswered.add(index);
      // The links in a text that has only grown are kept, so that they do not flicker in a stream.
      if (found && text.startsWith(found.text)) {
        if (node instanceof Text) linkText(node, found.mentions);
        else linkAddress(node, text, found.mentions);
      }
      return piece;
    });
  }

  /** Asks the host about new text, one query at a time, and has its blocks drawn again. */
  async lookUp(redraw: (index: number) => void): Promise<void> {
    while (!this.isAsking && this.unanswered.size > 0) {
      const indexes = [...this.unanswered];
      this.unanswered.clear();
      const asked = indexes
        .flatMap((index) => this.blocks[index] ?? [])
        .filter(({ text, found }) => found?.text !== text)
        .map((piece) => ({ piece, text: piece.text }));
      if (asked.length === 0) return;
      this.isAsking = true;
      const answers = await ask({ type: 'find', texts: asked.map(({ text }) => text) });
      this.isAsking = false;
      for (const [at, { piece, text }] of asked.entries())
        piece.found = { text, mentions: answers?.[at] ?? [] };
      for (const index of indexes) redraw(index);
    }
  }
}

function nodesIn(parent: ParentNode): (Text | HTMLElement)[] {
  return [...parent.childNodes].flatMap((node) => {
    if (node instanceof Text) return isCode(node) || mayNameFile(node.data) ? [node] : [];
    if (!(node instanceof HTMLElement) || node.matches('a, pre')) return [];
    return node.dataset.address ? [node] : nodesIn(node);
  });
}

function isCode(node: Text): boolean {
  return node.parentElement?.tagName === 'CODE';
}

function linkText(node: Text, mentions: FileMention[]): void {
  const { data } = node;
  for (const mention of mentions.toReversed()) {
    const written = data.slice(mention.start, mention.end);
    // A plain word such as "test" is taken for the file of that name only if it is a whole code span.
    if (!mayNameFile(written) && !(isCode(node) && written === data)) continue;
    const name = node.splitText(mention.start);
    name.splitText(written.length);
    const link = document.createElement('span');
    name.replaceWith(link);
    link.append(name);
    makeLink(link, mention);
  }
}

function linkAddress(element: HTMLElement, address: string, [mention]: FileMention[]): void {
  if (mention?.start === 0 && /^(#|$)/.test(address.slice(mention.end)))
    return makeLink(element, mention);
  // An address with a space is a link only if it is a file, and is otherwise shown as it was written.
  if (!address.includes(' ')) return;
  element.prepend('[');
  element.append(`](${address})`);
}

function makeLink(element: HTMLElement, { path, line }: FileMention): void {
  Object.assign(element, { role: 'link', tabIndex: 0 });
  Object.assign(element.dataset, { path, line: line ?? '' });
}
