import { refusedFeatures } from '../failures.ts';
import { stopAfterCalls, upToCalls } from './call-end.ts';
import { challengeExcuse } from './excuses.ts';
import { withAcceptedImages } from './images.ts';
import type { Abilities, SendRequest } from '../model.ts';
import { promptedRequest } from './prompted-tools.ts';
import { withFullNames } from './tool-names.ts';
import { recoverCalls } from './written-calls.ts';

export function takesImages({ images = true, decoding = true }: Abilities): boolean {
  return images && decoding;
}

/**
 * Adapts any request to what a model can do. An ability that is not known is tried first. If the
 * endpoint refuses it, that is recorded in `abilities` and the request is sent again without it.
 */
export function withFallbacks(
  send: SendRequest,
  abilities: Abilities,
  { writesCalls, isPaid }: { writesCalls: boolean; isPaid: boolean },
): SendRequest {
  const attempt: SendRequest = async (request, onFragment, signal) => {
    const { tools = true } = abilities;
    // Several providers cannot force a tool call, so the system prompt asks for one with all of
    // them.
    const system =
      request.sampling?.toolChoice === 'required'
        ? `${request.system}\n\nReply with a tool call.`.trim()
        : request.system;
    const messages = withAcceptedImages(request.messages, takesImages(abilities));
    const adaptedRequest = { ...request, system, messages, abilities };
    const sent = tools ? adaptedRequest : promptedRequest(adaptedRequest);
    const mayCall = request.tools.length > 0 && request.sampling?.toolChoice !== 'none';
    try {
      // A paid reply is read to its end, because the usage that the cost limit needs comes last.
      const reply = await (tools || !mayCall || isPaid
        ? send(sent, onFragment, signal)
        : stopAfterCalls((...rest) => send(sent, ...rest), request, onFragment, signal));
      if (reply.finish !== 'complete' || !mayCall || (tools && !writesCalls)) return reply;
      const blocks = tools
        ? recoverCalls(reply.blocks, request, false)
        : challengeExcuse(recoverCalls(upToCalls(reply.blocks, request), request, true), request);
      return { ...reply, blocks: withFullNames(blocks, request.tools) };
    } catch (error) {
      const lack = refusedFeatures(error).find((lack) => abilities[lack] === undefined);
      if (!lack) throw error;
      abilities[lack] = false;
      return attempt(request, onFragment, signal);
    }
  };
  return attempt;
}
