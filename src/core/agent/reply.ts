import { randomUUID } from 'node:crypto';
import type { Chat } from '../chat/chat.ts';
import { noticesOf, callsOf, textOf, type Block } from '../chat/events.ts';
import { Failure } from '../chat/failure.ts';
import type { Fragment } from '../chat/live.ts';
import { Overflow } from '../models/failures.ts';
import type { Model, Reply, Request } from '../models/model.ts';
import { sizeOf } from '../models/tokens.ts';
import { withoutSeals } from './context/messages.ts';
import { redactBlocks } from '../chat/redact-event.ts';
import { imagesLeftOut } from '../models/compat/images.ts';
import { joinWords, phrase } from '../../base/l10n/phrase.ts';

/**
 * Streams one reply into the chat. If the reply fails, the part that had arrived is kept. A reply
 * that `isDiscarded` is logged as failed, so the user still sees it and the model does not.
 */
export async function askModel(
  chat: Chat,
  model: Model,
  request: Request,
  signal: AbortSignal,
  isDiscarded: (reply: Reply) => boolean,
): Promise<Reply> {
  const step = { messages: request.messages.length };
  chat.beginStep(step);
  let began = Date.now();
  chat.setActivity({ type: model.loaded ? 'model' : 'loading', since: began });
  const onFragment = (fragment: Fragment): void => {
    if (!signal.aborted) chat.stream(fragment);
  };
  const logUnfinished = (finish: 'stopped' | 'failed'): void =>
    chat.append({
      type: 'reply',
      blocks: [...chat.streamingReply],
      finish,
      ms: Date.now() - began,
    });
  const onRestart = (): void => {
    if (chat.streamingReply.length === 0) return;
    logUnfinished('failed');
    chat.beginStep(step);
    began = Date.now();
  };

  let reply: Reply;
  try {
    reply = await model.reply(request, onFragment, signal, onRestart);
    if (reply.finish === 'complete' && isEmpty(reply.blocks)) {
      throw new Failure(phrase('The model ended its reply without saying anything.'));
    }
  } catch (error) {
    if (chat.streamingReply.length === 0) throw error;
    if (!(error instanceof Overflow)) {
      logUnfinished(signal.aborted ? 'stopped' : 'failed');
      throw error;
    }
    // An overflow after the reply has begun means that the request did fit, and the reply did not.
    reply = { blocks: [...chat.streamingReply], finish: 'length', atWindowEnd: true };
  }

  reportImagesLeftOut(chat, model, request);

  // A reply that was cut short can hold calls whose arguments only look complete.
  const blocks =
    reply.finish === 'complete'
      ? withFreshIds(reply.blocks, chat)
      : reply.blocks.filter(({ type }) => type !== 'call');
  // A signature is invalid once a secret has been redacted from the content that it signs.
  const stored = redactBlocks(blocks, chat.redact) === blocks ? blocks : withoutSeals(blocks);
  chat.append({
    type: 'reply',
    blocks: stored,
    finish: isDiscarded(reply) ? 'failed' : reply.finish,
    usage: reply.usage,
    estimate: sizeOf(request),
    ms: Date.now() - began,
  });
  reportUnknowns(chat, model, reply);
  return { ...reply, blocks };
}

/**
 * Tells the user about the images that the model did not get. The model gets a note in place of
 * each.
 */
function reportImagesLeftOut(chat: Chat, model: Model, { messages }: Request): void {
  const sees = model.seesImages();
  const problems = imagesLeftOut(messages, sees).map(({ message, why }, at) => {
    const own = message.role === 'user';
    const { name } = model;
    const [refused, blind] = own
      ? [
          phrase('{name} did not get an image that you attached, because {why}.', { name, why }),
          phrase('{name} cannot see your images, so it got your message without them.', { name }),
        ]
      : [
          phrase("{name} did not get an image in a tool's result, because {why}.", { name, why }),
          phrase("{name} cannot see a tool's images, so it got the result without them.", { name }),
        ];
    const count = at > 0 && phrase('That makes {count} in this chat.', { count: at + 1 });
    return sees ? joinWords([refused, count], ' ') : blind;
  });
  chat.reportProblems('images', noticesOf(problems, 'model'));
}

/** Tells the user which limits cannot work, because something about the model is not known. */
function reportUnknowns(chat: Chat, model: Model, { usage, finish, endedEarly }: Reply): void {
  // A reply that was cut short may lack the usage that its model otherwise reports.
  if (!usage && (finish !== 'complete' || endedEarly)) return;
  const { name, window, assumesWindow, hasOwnPrice } = model;
  const unknowns = [
    assumesWindow &&
      phrase(
        'The context window of {name} is not known, so {window} tokens are assumed. Set its "window" in rootbound.models.',
        { name, window: window.toLocaleString('en') },
      ),
    usage?.cost === undefined &&
      !hasOwnPrice &&
      (usage
        ? phrase(
            'The price of {name} is not known, so the cost limit cannot stop it. Set its "price" in rootbound.models.',
            { name },
          )
        : phrase(
            '{name} reports no usage, so the cost limit cannot stop it, and the token limit goes by an estimate.',
            { name },
          )),
  ];
  chat.reportProblems('unknowns', noticesOf(unknowns, 'settings'));
}

function isEmpty(blocks: Block[]): boolean {
  return callsOf(blocks).length === 0 && textOf(blocks).trim() === '';
}

/** Some endpoints number their calls from zero in every reply, or give no id at all. */
function withFreshIds(blocks: Block[], chat: Chat): Block[] {
  const taken = new Set<string>();
  const isUsed = (id: string): boolean => taken.has(id) || chat.resultOf(id) !== undefined;
  return blocks.map((block) => {
    if (block.type !== 'call') return block;
    const usable = /^[\w-]{1,40}$/.test(block.id) && !isUsed(block.id);
    const id = usable ? block.id : `call_${randomUUID().replaceAll('-', '')}`;
    taken.add(id);
    return { ...block, id };
  });
}
