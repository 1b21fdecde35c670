import MarkdownIt from 'markdown-it';
import cjkFriendly from 'markdown-it-cjk-friendly';
import { highlight } from './highlight.ts';
import { pathIn, spacedPathAt } from './paths.ts';
import { t } from '../base/l10n/translate.ts';

type Token = ReturnType<typeof markdown.parse>[number];

const OPENS = /^(https?:\/\/|mailto:)/i;
const CODE_ACTIONS = [
  ['copy', t('Copy code')],
  ['insert', t('Insert at the cursor')],
].map(
  ([act = '', label = '']) =>
    `<button class="icon" data-act="${act}" title="${label}" aria-label="${label}"><span class="codicon codicon-${act}"></span></button>`,
);

// HTML is escaped. Images are off, since loading one would send out whatever its address holds.
const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true })
  .use(cjkFriendly)
  .disable('image');
const { escapeHtml } = markdown.utils;
const { rules } = markdown.renderer;

// The default check would also allow `command:` and `vscode:` links.
markdown.validateLink = (url) => OPENS.test(url) || pathIn(decode(url)) !== undefined;
const { parseLinkDestination } = markdown.helpers;
markdown.helpers.parseLinkDestination = (source, start, max) => {
  const path = spacedPathAt(source, start);
  return path && start + path.length < max
    ? { ok: true, pos: start + path.length, str: markdown.utils.unescapeAll(path) }
    : parseLinkDestination(source, start, max);
};
// Fuzzy links are off, because README.md and main.py would be taken for web sites.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false }).add('//', null);

markdown.core.ruler.push('panel', ({ tokens }) => {
  for (const token of tokens) {
    // markdown-it aligns table columns with style attributes, which the page's content security
    // policy forbids, so classes are used instead.
    const alignment = /text-align:(\w+)/.exec(String(token.attrGet('style')))?.[1];
    if (alignment) token.attrs = [['class', alignment]];
    // A table can scroll, so it must be reachable with the keyboard.
    if (token.type === 'table_open') token.attrSet('tabindex', '0');
    keepUnderscores(token.children ?? []);
    markLinks(token.children ?? []);
  }
});

/** Decodes every escape in an address, also `%23`, which a file's name can hold as `#`. */
function decode(address: string): string {
  return markdown.utils.lib.mdurl.decode(address, '');
}

/** Markdown would read the underscores in `__init__.py` and `__tests__/a.ts` as bold type. */
function keepUnderscores(tokens: Token[]): void {
  for (const [index, open] of tokens.entries()) {
    if (open.type !== 'strong_open' || open.markup !== '__') continue;
    const [name, close, rest] = tokens.slice(index + 1, index + 4);
    const isName = /^\w+$/.test(name?.content ?? '') && /^(\.[a-z]|\/)/.test(rest?.content ?? '');
    if (!isName || close?.type !== 'strong_close') continue;
    for (const token of [open, close]) [token.type, token.content] = ['text', '__'];
  }
}

/** A link to a path gets no `href`: only the host opens files, and only the workspace's. */
function markLinks(tokens: Token[]): void {
  let tag = 'a';
  for (const token of tokens) {
    if (token.type === 'link_close') token.tag = tag;
    if (token.type !== 'link_open') continue;
    const address = String(token.attrGet('href'));
    const isWeb = OPENS.test(address);
    const target = isWeb ? address : (pathIn(decode(address)) ?? '');
    tag = token.tag = isWeb ? 'a' : 'span';
    token.attrs = [
      [isWeb ? 'href' : 'data-address', target],
      ['title', target],
    ];
  }
}

rules.fence = rules.code_block = (tokens, index) => {
  const { content = '', info = '' } = tokens[index] ?? {};
  const html = highlight(content, /[\w+#]+/.exec(info)?.[0] ?? '') || escapeHtml(content);
  return `<div class="code"><div class="tools">${CODE_ACTIONS.join('')}</div><pre tabindex="0"><code>${html}</code></pre></div>\n`;
};

/** The HTML of each top-level block, and the line where it begins. */
function blocksOf(text: string): { html: string; line: number }[] {
  const groups: Token[][] = [];
  for (const token of markdown.parse(text, {})) {
    if (token.level === 0 && token.nesting >= 0) groups.push([]);
    groups.at(-1)?.push(token);
  }
  return groups.map((tokens) => ({
    html: markdown.renderer.render(tokens, markdown.options, {}),
    line: tokens[0]?.map?.[0] ?? 0,
  }));
}

export function renderMarkdown(text: string): string[] {
  return blocksOf(text).map(({ html }) => html);
}

/**
 * Renders a text that keeps growing. Only the last two blocks can still change, so those before
 * them are rendered once and never parsed again.
 */
export class GrowingMarkdown {
  private readonly settled: string[] = [];
  private offset = 0;
  private length = 0;

  /**
   * Whether enough text has arrived to render again. Parsing a long block after every few letters
   * would take quadratic time.
   */
  isDue(text: string): boolean {
    return 50 * (text.length - this.length) >= this.length - this.offset;
  }

  render(text: string): string[] {
    const rest = text.slice(this.offset);
    const blocks = blocksOf(rest);
    if (blocks.length > 2) {
      this.offset += rest.split(/(?<=\n|\r(?!\n))/, blocks.at(-2)?.line).join('').length;
      for (const { html } of blocks.splice(0, blocks.length - 2)) this.settled.push(html);
    }
    this.length = text.length;
    return [...this.settled, ...blocks.map(({ html }) => html)];
  }
}
