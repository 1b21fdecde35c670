import {
  isSpecType,
  ProtocolError,
  ProtocolErrorCode,
  type Client,
  type CreateMessageRequestParams,
  type CreateMessageResult,
  type ElicitRequestParams,
  type ElicitResult,
  type InputRequests,
} from '@modelcontextprotocol/client';
import type { Asker, ClientFeatures } from './host.ts';

export const CAPABILITIES = {
  roots: { listChanged: true },
  sampling: {},
  elicitation: { form: {} },
};

/** The specification's code for a sampling request that the user rejected. */
const USER_REJECTED = -1;

/** Runs an answer on behalf of whichever call caused the request. */
export type Attribute = <T>(
  signal: AbortSignal,
  answer: (asker: Asker) => T | Promise<T>,
) => Promise<T>;

/** The legacy era: the server sends requests of its own. */
export function serveRequests(
  client: Client,
  features: ClientFeatures,
  attribute: Attribute,
): void {
  client.setRequestHandler('roots/list', (_, { mcpReq }) =>
    attribute(mcpReq.signal, (asker) => ({ roots: features.roots(asker) })),
  );
  client.setRequestHandler('sampling/createMessage', ({ params }, { mcpReq }) =>
    attribute(mcpReq.signal, (asker) => sample(features, params, asker)),
  );
  client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) =>
    attribute(mcpReq.signal, (asker) => elicit(features, params, asker)),
  );
}

/** The modern era: the requests come inside an `input_required` result. */
export async function answerRequests(
  requests: InputRequests,
  features: ClientFeatures,
  asker: Asker,
): Promise<Record<string, unknown>> {
  const answers: [string, unknown][] = [];
  for (const [key, request] of Object.entries<unknown>(requests)) {
    answers.push([key, await answer(request, features, asker)]);
  }
  return Object.fromEntries(answers);
}

async function answer(request: unknown, features: ClientFeatures, asker: Asker): Promise<unknown> {
  if (isSpecType.ListRootsRequest(request)) return { roots: features.roots(asker) };
  if (isSpecType.CreateMessageRequest(request)) return sample(features, request.params, asker);
  if (isSpecType.ElicitRequest(request)) return elicit(features, request.params, asker);
  throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'The server made a malformed request.');
}

async function sample(
  features: ClientFeatures,
  params: CreateMessageRequestParams,
  asker: Asker,
): Promise<CreateMessageResult> {
  if (params.tools ?? params.toolChoice) {
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      'Sampling with tools is not supported.',
    );
  }
  const result = await features.sample(params, asker).catch((error: unknown) => {
    throw new ProtocolError(ProtocolErrorCode.InternalError, (error as Error).message);
  });
  if (!result) throw new ProtocolError(USER_REJECTED, 'The user denied the sampling request.');
  return result;
}

function elicit(
  features: ClientFeatures,
  params: ElicitRequestParams,
  asker: Asker,
): Promise<ElicitResult> {
  if (params.mode === 'url') {
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'URL elicitation is not supported.');
  }
  return features.elicit(params, asker);
}
