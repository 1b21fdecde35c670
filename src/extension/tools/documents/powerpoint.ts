import { drawingText } from './drawings.ts';
import { all, child, openOffice } from './office.ts';

export function powerPointText(bytes: Uint8Array): string {
  const main = openOffice(bytes, 'presentation');
  const slides = all(child(main.root, 'sldIdLst'), 'sldId').map(({ attributes }, index) => {
    const slide = main.byId(attributes.rel);
    if (!slide) throw new Error(`slide ${index + 1} is missing`);
    const notes = slide
      .related('notesSlide')
      .map((part) => drawingText(part.root, part))
      .join('');
    const comments = slide
      .related('comments')
      .flatMap((part) =>
        all(part.root, 'cm').map((each) => child(each, 'text')?.text ?? drawingText(each, part)),
      )
      .map((text) => `[Comment] ${text.trim()}\n`);
    const hidden = /^(0|false)$/.test(slide.root.attributes.show ?? '') ? ', hidden' : '';
    return `[Slide ${index + 1}${hidden}]\n${drawingText(slide.root, slide)}${notes && `[Notes] ${notes}`}${comments.join('')}`;
  });
  return slides.join('');
}
