import { imageSize } from 'image-size';
import { remembered } from '../../mcp/remembered.ts';
import type { Part } from '../chat/events.ts';
import { partsIn, type Message } from './model.ts';

const FORMATS: Record<string, string> = {
  jpg: 'image/jpeg',
  png: 'image/png',
  gif: 'image/gif',
  webp: 'image/webp',
};

// Anthropic's limits, which are the strictest among the providers.
const MAX_BASE64 = 10_000_000;
const MAX_PIXELS = 8000;
const MANY = { count: 20, pixels: 2000 };
const MAX_COUNT = 100;

interface Measure {
  mediaType: string | undefined;
  pixels: number;
}

const hasImages = remembered((message: Message) =>
  partsIn(message).some(({ type }) => type === 'image'),
);

/**
 * An image that the provider would reject, and with it every later request of the chat, becomes a
 * note. Earlier images are never given up for later ones, so the request still only grows at the end.
 */
export function withAcceptedImages(messages: readonly Message[], sees: boolean): Message[] {
  const admit = imageFilter(sees);
  return messages.map((message) => {
    if (message.role === 'assistant' || !hasImages(message)) return message;
    if (message.role === 'user') return { ...message, parts: message.parts.map(admit) };
    const results = message.results.map((result) => ({
      ...result,
      parts: result.parts.map(admit),
    }));
    return { ...message, results };
  });
}

function imageFilter(sees: boolean): (part: Part) => Part {
  let count = 0;
  let largest = 0;
  return (part) => {
    if (part.type !== 'image') return part;
    const note = (why: string): Part => ({ type: 'text', text: `[An image is left out: ${why}.]` });
    if (!sees) return note('this model cannot see it');
    const { mediaType, pixels } = measure(part);
    if (!mediaType) return note('it is not a JPEG, PNG, GIF or WebP');
    if (part.data.length > MAX_BASE64 || pixels > MAX_PIXELS) return note('it is too large');
    const limit = Math.max(largest, pixels) > MANY.pixels ? MANY.count : MAX_COUNT;
    if (count >= limit) return note('the conversation has too many');
    count++;
    largest = Math.max(largest, pixels);
    // Servers mislabel images, and providers check the label against the bytes.
    return { ...part, mediaType };
  };
}

const measure = remembered((image: Extract<Part, { type: 'image' }>): Measure => {
  try {
    const { type = '', width, height } = imageSize(Buffer.from(image.data, 'base64'));
    return { mediaType: FORMATS[type], pixels: Math.max(width, height) };
  } catch {
    return { mediaType: undefined, pixels: 0 };
  }
});
