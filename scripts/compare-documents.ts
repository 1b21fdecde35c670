// `npx tsx scripts/compare-documents.ts <folder>` reads each document in a folder, and compares its
// words with those that LibreOffice or Poppler finds. Their texts are kept in `<folder>/expected`.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { documentText } from '../src/core/tools/documents/documents.ts';

/** A file agrees if our text has this share of the other reader's words and numbers. */
const AGREEMENT = 0.98;
/** The last number has LibreOffice write every sheet, each to a file of its own. */
const FILTERS: Record<string, string | undefined> = {
  '.docx': 'txt:Text (encoded):UTF8',
  '.xlsx': 'csv:Text - txt - csv (StarCalc):9,34,76,1,,1033,false,true,true,false,false,-1',
  // LibreOffice writes no text of slides, so it draws them, and Poppler reads that.
  '.pptx': 'pdf',
};

const [folder = '.'] = process.argv.slice(2);
const expected = path.join(folder, 'expected');

function convert(extension: string, files: string[]): void {
  const filter = FILTERS[extension];
  const texts = path.join(expected, extension);
  const pages = path.join(expected, 'pages');
  const profile = `-env:UserInstallation=file://${path.resolve(expected, 'profile')}`;
  const outdir = filter === 'pdf' ? pages : texts;
  if (filter)
    spawnSync('soffice', [
      profile,
      '--headless',
      '--convert-to',
      filter,
      '--outdir',
      outdir,
      ...files,
    ]);
  if (filter && filter !== 'pdf') return;
  for (const file of files) {
    const { name } = path.parse(file);
    const pdf = filter ? path.join(pages, `${name}.pdf`) : file;
    spawnSync('pdftotext', ['-raw', pdf, path.join(texts, `${name}.txt`)], { timeout: 10_000 });
  }
}

/** Chinese and Japanese have no spaces, so each of their characters counts as a word. */
function wordsOf(text: string): string[] {
  const plain = text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\^_]\((.*?)\)|~~/g, '$1')
    .replace(/(?<!\d)0+(?=\d)/g, '');
  return (
    plain.match(
      /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]|\d+|[^\P{L}\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]+/gu,
    ) ?? []
  );
}

function missingFrom(ours: string, theirs: string[]): string[] {
  const left = new Map<string, number>();
  for (const word of wordsOf(ours)) left.set(word, (left.get(word) ?? 0) + 1);
  return theirs.filter((word) => (left.set(word, (left.get(word) ?? 0) - 1).get(word) ?? 0) < 0);
}

for (const extension of ['.docx', '.xlsx', '.pptx', '.pdf']) {
  const files = fs
    .readdirSync(folder)
    .flatMap((name) => (name.endsWith(extension) ? path.join(folder, name) : []));
  const texts = path.join(expected, extension);
  if (fs.mkdirSync(texts, { recursive: true }))
    for (let at = 0; at < files.length; at += 40) convert(extension, files.slice(at, at + 40));
  // A sheet's file is named after its workbook, which is the longest name that it begins with.
  const names = files.map((file) => path.parse(file).name).sort((a, b) => b.length - a.length);
  const ownerOf = (text: string): string | undefined =>
    names.find(
      (name) => text === `${name}.txt` || (text.startsWith(`${name}-`) && extension === '.xlsx'),
    );
  const outputs = fs.readdirSync(texts).map((text) => ({ text, owner: ownerOf(text) }));
  const counts = { compared: 0, agree: 0, refused: 0 };
  for (const file of files) {
    const own = outputs.filter(({ owner }) => owner === path.parse(file).name);
    // A sheet with one cell at its far end becomes gigabytes of empty columns.
    if (own.some(({ text }) => fs.statSync(path.join(texts, text)).size > 1e8)) continue;
    const theirs = wordsOf(
      own.map(({ text }) => fs.readFileSync(path.join(texts, text), 'utf8')).join('\n'),
    );
    if (theirs.length === 0) continue;
    const ours = await documentText(file, fs.statSync(file)).catch(
      (error: unknown) => error as Error,
    );
    const missing = typeof ours === 'string' ? missingFrom(ours, theirs) : theirs;
    const agrees = missing.length <= (1 - AGREEMENT) * theirs.length;
    counts.compared++;
    counts.agree += Number(agrees);
    counts.refused += Number(typeof ours !== 'string');
    if (!agrees)
      console.log(
        `${path.basename(file)}: ${typeof ours === 'string' ? `lacks ${missing.length} of ${theirs.length}: ${missing.slice(0, 8).join(' ')}` : ours.message}`,
      );
  }
  console.log(extension, counts);
}
