import assert from 'node:assert/strict';
import { textOf, type Part } from '../../../src/core/chat/events.ts';
import { withAcceptedImages } from '../../../src/core/models/compat/images.ts';
import { resultOf } from '../../../src/core/tools/content.ts';
import { png } from '../../support/files/images.ts';

describe("a server's result", () => {
  const text = (text: string) => ({ type: 'text' as const, text });

  it('keeps text, an image and structured content', () => {
    const image = { type: 'image' as const, mimeType: 'image/png', data: png().data };
    assert.deepEqual(resultOf({ content: [text('Warm.'), image], structuredContent: { c: 30 } }), {
      outcome: 'ok',
      parts: [text('Warm.'), png(), { ...text('{"c":30}'), source: { type: 'structure' } }],
    });
  });

  it('does not repeat structured content that the text already holds', () => {
    for (const [said, structuredContent] of [
      ['{ "c": 30 }', { c: 30 }],
      ['hi', { result: 'hi' }],
    ] as const) {
      assert.deepEqual(resultOf({ content: [text(said)], structuredContent }).parts, [text(said)]);
    }
  });

  it('describes links, resources and audio in words', () => {
    const { parts } = resultOf({
      content: [
        { type: 'resource_link', name: 'a', uri: 'demo://a' },
        { type: 'resource', resource: { uri: 'demo://b', text: 'body' } },
        { type: 'audio', mimeType: 'audio/wav', data: '' },
      ],
    });
    assert.equal(
      textOf(parts),
      '[Resource link: a <demo://a>]\n[Resource <demo://b>]\nbody\n[Audio (audio/wav), which cannot be passed on.]',
    );
  });
});

describe('images for the model', () => {
  const accepted = (...parts: Part[]) =>
    withAcceptedImages([{ role: 'user', parts }], true).flatMap((message) =>
      message.role === 'user' ? message.parts : [],
    );

  it('corrects a wrong label', () => {
    assert.deepEqual(accepted({ ...png(), mediaType: 'image/jpeg' }), [png()]);
  });

  it('leaves out what the provider would reject', () => {
    const svg = { ...png(), data: btoa('<svg width="1" height="1"></svg>') };
    assert.match(textOf(accepted(png(8001), svg)), /too large.*\n.*not a JPEG/);
  });

  it('takes no more than twenty once one of them is large', () => {
    const admitted = (first: number) =>
      accepted(png(first), ...Array.from({ length: 25 }, () => png())).filter(
        ({ type }) => type === 'image',
      ).length;
    assert.deepEqual([admitted(2000), admitted(2001)], [26, 20]);
  });
});
