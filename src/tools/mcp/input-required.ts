import { setTimeout as sleep } from 'node:timers/promises';
import { isObject, type JsonObject } from '../../util/json.ts';
import { Failure } from './failure.ts';
import type { Operation } from './operation.ts';
import type { Sessions } from './sessions.ts';
import { MODERN } from './versions.ts';

const MAX_ROUNDS = 10;
/** The pause before the next round when the server asked no question. */
const PAUSE_MS = 100;

/**
 * Makes a call, and sends it again with the visitor's answers each time the result is `input_required`. Each send is a
 * round. All rounds share one deadline and one `Idempotency-Key`, and no round follows one whose reply was lost.
 */
export async function callUntilComplete(
  sessions: Sessions,
  operation: Operation,
  params: JsonObject,
): Promise<JsonObject> {
  let input: JsonObject = {};
  for (let round = 1; ; round++) {
    const { result, version } = await sessions.run(operation, async (session) => ({
      result: await session.call(operation, { ...params, ...input }),
      version: session.version,
    }));
    if (result.resultType !== 'input_required') return result;

    // The server says that it has not finished, so a call that ends here has failed, and its outcome is known.
    operation.unrefusedSends = 0;
    const { inputRequests, requestState } = result;
    const requests = isObject(inputRequests) && Object.keys(inputRequests).length > 0 ? inputRequests : undefined;
    const hasState = typeof requestState === 'string';
    if (version !== MODERN || !(requests || hasState)) {
      throw new Failure('question', 'did not finish the call, and asked for input in a way that cannot be answered');
    }
    if (round === MAX_ROUNDS) throw new Failure('question', `had not finished the call after ${MAX_ROUNDS} rounds`);
    if (!requests) await operation.wait(() => sleep(PAUSE_MS));
    input = {
      ...(requests && { inputResponses: await operation.elicitation.answerAll(requests) }),
      ...(hasState && { requestState }),
    };
  }
}
