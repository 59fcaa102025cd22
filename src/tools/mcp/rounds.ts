import { setTimeout as sleep } from 'node:timers/promises';
import { isObject, type JsonObject } from '../../util/json.ts';
import { Failure } from './failure.ts';
import type { Operation } from './operation.ts';
import type { Sessions } from './sessions.ts';
import { MODERN } from './versions.ts';

const ROUNDS = 10;
/** Before a round for which the server asked nothing. */
const PAUSE_MS = 100;

/**
 * Makes a call, and continues it each time the server answers that it needs input to finish. All rounds share one
 * deadline and one `Idempotency-Key`, and a round whose answer is lost is the last.
 */
export async function callInRounds(sessions: Sessions, operation: Operation, params: JsonObject): Promise<JsonObject> {
  let input: JsonObject = {};
  for (let round = 1; ; round++) {
    const { result, version } = await sessions.run(operation, async (session) => ({
      result: await session.call(operation, { ...params, ...input }),
      version: session.version,
    }));
    if (result.resultType !== 'input_required') return result;

    // The server says that it has not finished, so a call that ends here has failed and is not in doubt.
    operation.unrefusedSends = 0;
    const { inputRequests, requestState } = result;
    const requests = isObject(inputRequests) && Object.keys(inputRequests).length > 0 ? inputRequests : undefined;
    const hasState = typeof requestState === 'string';
    if (version !== MODERN || !(requests || hasState)) {
      throw new Failure('question', 'did not finish the call, and asked for input in a way that cannot be answered');
    }
    if (round === ROUNDS) throw new Failure('question', `had not finished the call after ${ROUNDS} rounds`);
    if (!requests) await operation.wait(() => sleep(PAUSE_MS));
    input = {
      ...(requests && { inputResponses: await operation.elicitation.answerAll(requests) }),
      ...(hasState && { requestState }),
    };
  }
}
