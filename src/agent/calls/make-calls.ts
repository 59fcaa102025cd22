import type { Catalog } from '../../tools/catalog.ts';
import type { DirectCalls, Step } from '../chats/transcript.ts';
import { authorizeCalls } from './authorize-calls.ts';
import { TrackedCall } from './call.ts';
import type { CallScope } from './scope.ts';
import { sendCalls } from './send-calls.ts';
import { emitCall, emitResult } from './view.ts';

/**
 * The one path for new calls, whoever asked for them: checks their arguments, decides, records and sends them.
 * Afterwards each call is done, or waits for a card or a page. `onAnnounced` runs between the calls' events and the results'.
 */
export async function makeCalls(
  scope: CallScope,
  catalog: Catalog,
  entry: Step | DirectCalls,
  onAnnounced?: () => void,
): Promise<void> {
  const calls = TrackedCall.allIn(scope.chat, entry);
  const allowed = await authorizeCalls(scope, catalog, calls);
  for (const { current } of calls) emitCall(scope, current);
  onAnnounced?.();
  for (const { current } of calls) emitResult(scope, current);
  await sendCalls(scope, allowed);
}
