import { deleteChat } from '../../agent/chats/histories.ts';
import type { TurnRequest } from '../../agent/turn/request.ts';
import { summarize } from '../../agent/turn/summary.ts';
import type { ResultView } from '../../protocol/calls.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import type { Runtime } from '../../server/runtime.ts';
import { listSources } from '../../tools/catalog.ts';
import { adviceOn } from '../../tools/mcp/advice.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import type { JsonObject } from '../../util/json.ts';
import { viewOf } from '../apps/check/check.ts';
import { checkListing } from '../apps/check/tools.ts';
import type { Visitor } from '../identity/visitor.ts';

import type { PlaygroundTools } from './views.ts';

export async function listPlaygroundTools(
  { sourcesFor, settings }: Runtime,
  visitor: Visitor,
): Promise<PlaygroundTools> {
  const sources = await sourcesFor(visitor, { chatId: '', channel: 'chat', onNotice() {} });
  const [result] = await listSources(sources, new AbortController().signal, new Set());
  if (!result) return { tools: [], problems: [] };
  if ('error' in result) return { tools: [], problems: [result.error.message, ...adviceOn(result.error)] };
  return { tools: checkListing(result.listing, settings.limits.apps).offered.map(viewOf), problems: [] };
}

/** Makes one call with no model, in a chat that is then deleted. The tester chose its arguments, so its card is approved. */
export async function runTool(
  { turns, store }: Runtime,
  visitor: Visitor,
  call: { name: string; input: JsonObject },
): Promise<ResultView> {
  const chatId = newId('run');
  async function eventsOf(request: Pick<TurnRequest, 'calls' | 'decisions'>): Promise<TurnEvent[]> {
    const turn = await turns.start(visitor, { chatId, channel: 'chat', ...request });
    await turn.finished;
    return turn.events;
  }
  try {
    let events = await eventsOf({ calls: [call] });
    const card = events.filter((event) => event.type === 'tool.call').find(({ confirmation }) => confirmation);
    if (card) events = await eventsOf({ decisions: new Map([[card.toolCallId, 'approve']]) });
    const result = events.find((event) => event.type === 'tool.result');
    const { error, notices } = summarize(events);
    const problem = error ?? (result?.status === 'ok' ? undefined : notices[0]);
    if (problem || !result) throw new TurnpikeError('invalid_request', `Not run. ${problem?.message ?? ''}`);
    return result;
  } finally {
    await deleteChat(store, visitor, chatId);
  }
}
