import MarkdownIt from 'markdown-it';
import cjkFriendly from 'markdown-it-cjk-friendly';

// HTML is escaped. Images are off, since loading one would send out whatever its address holds.
const markdown = new MarkdownIt({ html: false, linkify: true, breaks: true })
  .use(cjkFriendly)
  .disable('image');

// The default also lets `command:` and `vscode:` through.
markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

// Otherwise README.md and main.py would be taken for web sites.
markdown.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

markdown.core.ruler.push('panel', ({ tokens }) => {
  for (const token of tokens) {
    // The page's policy forbids style attributes, which is how table columns are aligned.
    const alignment = /text-align:(\w+)/.exec(String(token.attrGet('style')))?.[1];
    if (alignment) token.attrs = [['class', alignment]];
    for (const link of token.children?.filter(({ type }) => type === 'link_open') ?? []) {
      link.attrSet('title', link.attrGet('href') ?? '');
    }
  }
});

export function renderMarkdown(text: string): string {
  return markdown.render(text);
}

/**
 * Renders a text that keeps growing, as pieces of HTML. Only the last two blocks can still
 * change, so those before them are rendered once and never parsed again.
 */
export class GrowingMarkdown {
  private readonly settled: string[] = [];
  private offset = 0;

  render(text: string): string[] {
    const rest = text.slice(this.offset);
    const starts = markdown
      .parse(rest, {})
      .flatMap(({ level, nesting, map }) => (level === 0 && nesting >= 0 && map ? [map[0]] : []));
    if (starts.length > 2) {
      const finished = rest.split(/(?<=\n|\r(?!\n))/, starts.at(-2)).join('');
      this.settled.push(renderMarkdown(finished));
      this.offset += finished.length;
    }
    return [...this.settled, renderMarkdown(text.slice(this.offset))];
  }
}
