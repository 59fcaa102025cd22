import type { JsonObject } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import type { CallContext } from '../source.ts';
import type { Secrets } from './secrets.ts';

const BURST = 20;
const INTERVAL_MS = 100;
const MESSAGE_CHARS = 300;

/** Makes the function that passes a call's progress notifications on, thinned out if they come in a flood. */
export function progressReporter(
  call: Pick<CallContext, 'onProgress'> | undefined,
  secrets: Secrets,
): (params: JsonObject) => void {
  let reports = 0;
  let reportedAt = 0;
  return ({ progress, total, message }) => {
    if (typeof progress !== 'number' || (++reports > BURST && Date.now() - reportedAt < INTERVAL_MS)) return;
    reportedAt = Date.now();
    call?.onProgress({
      progress,
      ...(typeof total === 'number' && { total }),
      ...(typeof message === 'string' && { message: oneLine(secrets.scrub(message), MESSAGE_CHARS) }),
    });
  };
}
