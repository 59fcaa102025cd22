import type { Catalog } from '../../tools/catalog.ts';
import { authorizeCalls } from './authorize-calls.ts';
import type { TrackedCall } from './call.ts';
import type { CallScope } from './scope.ts';
import { sendCalls } from './send-calls.ts';
import { emitCall, emitResult } from './view.ts';

/**
 * The one path for new calls, whoever asked for them: checks their arguments, decides, records and sends them.
 * Afterwards each call is done, waits for a card or a page, or is a script that has yet to run.
 * `onAnnounced` runs between the calls' events and the results'.
 */
export async function makeCalls(
  scope: CallScope,
  catalog: Catalog,
  calls: readonly TrackedCall[],
  onAnnounced?: () => void,
): Promise<void> {
  const allowed = await authorizeCalls(scope, catalog, calls);
  for (const { current } of calls) emitCall(scope, current);
  onAnnounced?.();
  for (const { current } of calls) emitResult(scope, current);
  await sendCalls(scope, allowed);
}
