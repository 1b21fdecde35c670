import fs from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { PDFPageProxy } from 'pdfjs-dist/types/src/display/api.js';
import { DocumentError } from '../document-error.ts';
import { fieldsIn, xfaText, type Annotation, type XfaNode } from './forms.ts';
import { pageText } from './layout.ts';
import { phrase } from '../../../../base/l10n/phrase.ts';

/** A font that does not say which characters its glyphs are gives control and private characters. */
const UNMAPPED = /[^\P{Cc}\s]|[\p{Co}\ufffd]/gu;
const MAX_UNMAPPED_SHARE = 0.2;

/** Many Japanese PDFs name one of Adobe's character maps, and do not embed it. */
class CharacterMaps {
  async fetch({ kind, filename }: { kind: string; filename: string }): Promise<Uint8Array> {
    if (kind !== 'cMapUrl' || !/^[\w-]+\.bcmap$/.test(filename))
      throw new Error(`${filename} is not bundled.`);
    return new Uint8Array(
      await fs.readFile(createRequire(import.meta.url).resolve(`pdfjs-dist/cmaps/${filename}`)),
    );
  }
}

export async function pdfText(bytes: Uint8Array): Promise<string> {
  // PDF.js makes a matrix as it loads, although only drawing uses it.
  if (!('DOMMatrix' in globalThis)) Reflect.set(globalThis, 'DOMMatrix', Object);
  // Once its worker's code is loaded, PDF.js runs that on this thread.
  await import('pdfjs-dist/legacy/build/pdf.worker.mjs');
  const { getDocument } = await import('pdfjs-dist/legacy/build/pdf.mjs');
  const task = getDocument({
    data: new Uint8Array(bytes),
    BinaryDataFactory: CharacterMaps,
    useWorkerFetch: false,
    isEvalSupported: false,
    // Without this, an XFA form has only the page that asks for another viewer.
    enableXfa: true,
    useSystemFonts: false,
    verbosity: 0,
  });
  try {
    const document = await task.promise;
    const pages: string[] = [];
    for (let number = 1; number <= document.numPages; number++) {
      const page = await document.getPage(number);
      pages.push((await textOf(page)).trim());
      page.cleanup();
    }
    if (!pages.some(Boolean) && document.isPureXfa)
      throw new DocumentError(phrase('it is an XFA form in which no text was found'));
    if (!pages.some(Boolean))
      throw new DocumentError(phrase('it has no text, and is probably a scan. It needs OCR'));
    return pages
      .map((text, index) => `[Page ${index + 1}${faultOf(text)}]\n${text && `${text}\n`}`)
      .join('');
  } catch (error) {
    if ((error as Error).name === 'PasswordException')
      throw new DocumentError(phrase('it is encrypted with a password'));
    throw error;
  } finally {
    await task.destroy();
  }
}

async function textOf(page: PDFPageProxy): Promise<string> {
  const form: XfaNode | null = await page.getXfa();
  if (form) return xfaText(form);
  const fields = fieldsIn((await page.getAnnotations()) as Annotation[]);
  // A font often maps a character to a radical, or a vertical or joined form, that looks the same, as ⽇ for 日.
  const text = pageText(await page.getTextContent()).replace(
    /[\u2e80-\u2fdf\ufe10-\ufe19\ufe30-\ufe48\ufb50-\ufdff\ufe70-\ufefc]/g,
    (each) => RADICALS[each] ?? each.normalize('NFKC'),
  );
  return [text, ...fields].join('\n');
}

/** Unicode gives these Japanese radicals no equivalent under normalisation. */
const RADICALS: Record<string, string | undefined> = {
  '⺠': '民',
  '⻄': '西',
  '⻑': '長',
  '⻘': '青',
  '⻝': '食',
  '⻤': '鬼',
  '⻨': '麦',
  '⻩': '黄',
  '⻫': '斉',
  '⻭': '歯',
  '⻯': '竜',
  '⻲': '亀',
  '⼾': '戸',
  '⿊': '黒',
};

function faultOf(text: string): string {
  if (!text) return ', which has no text and may be a scan';
  const unmapped = text.match(UNMAPPED)?.length ?? 0;
  return unmapped > text.length * MAX_UNMAPPED_SHARE
    ? ', whose fonts do not say what their characters are'
    : '';
}
