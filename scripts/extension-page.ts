// Builds the page that the editor shows for the extension. That page follows no relative link and
// shows only pictures from the web, so the manual is joined to it, and the pictures are left to the
// walkthrough.
import fs from 'node:fs';
import path from 'node:path';

const LINK = /\[([^\]]+)\]\((?![a-z]+:)([^)#]*)(?:#([^)]+))?\)/g;
const PICTURES = /<p>\s*(<img [^>]*>\s*)+<\/p>\n|<img [^>]*>\n/g;
/** The README marks what makes sense only beside the source. */
const SOURCE_ONLY = /<!-- source only -->[^]*?<!-- end -->\n/g;
const PAGE_ONLY = /<!-- page only\n([^]*?)-->\n/g;
const FOR_CONTRIBUTORS = ['docs/architecture.md'];

export function extensionPage(root: string): string {
  const read = (file: string): string => fs.readFileSync(path.join(root, file), 'utf8');
  const readme = read('README.md').replace(SOURCE_ONLY, '').replace(PAGE_ONLY, '$1');
  const listed = Array.from(
    readme.matchAll(/^\| \[[^\]]+\]\((docs\/[^)]+)\)/gm),
    ([, file = '']) => file,
  );
  const files = ['README.md', ...listed.filter((file) => !FOR_CONTRIBUTORS.includes(file))];

  return files
    .map((file) => {
      const linked = (text: string): string =>
        text.replace(LINK, (_, label: string, target: string, section?: string) => {
          const page = target ? path.posix.join(path.posix.dirname(file), target) : file;
          return files.includes(page) ? `[${label}](#${anchorOf(page, section)})` : label;
        });
      const anchored = (text: string): string =>
        text.replace(/^(#+) (.*)$/gm, (heading, marks: string, title: string) => {
          const anchor = anchorOf(file, marks === '#' ? undefined : slugOf(title));
          return `<div id="${anchor}"></div>\n\n${heading}`;
        });
      const parts = (file === 'README.md' ? readme : read(file))
        .replace(PICTURES, '')
        .split(/(^ *```[^]*?^ *```)/m);
      return parts.map((part, at) => (at % 2 === 1 ? part : anchored(linked(part)))).join('');
    })
    .join('\n');
}

function anchorOf(file: string, section: string | undefined): string {
  return ['manual', path.basename(file, '.md').toLowerCase(), ...(section ? [section] : [])].join(
    '-',
  );
}

/** Returns the anchor that GitHub gives a heading. */
function slugOf(title: string): string {
  return title
    .toLowerCase()
    .replace(/[^\w -]/g, '')
    .replaceAll(' ', '-');
}
