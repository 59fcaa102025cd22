import type { Store } from '../../infra/store/store.ts';
import type { Model } from '../../models/model.ts';
import type { Spending } from '../../models/prices.ts';
import { writeText } from '../../models/write-text.ts';
import { cut, oneLine } from '../../util/text.ts';
import { addChatCost, renameChat } from '../chats/histories.ts';
import { TITLE_CHARS } from '../chats/lease.ts';
import type { Turn } from './turn.ts';

const TIMEOUT_MS = 30_000;
const INSTRUCTIONS =
  'Write a title of at most six words for a chat that begins with the following message, in its language. ' +
  'Do not answer the message. Reply with the title alone.';

/** Replaces a new chat's title with one that a model writes, unless the visitor has renamed it meanwhile. */
export async function writeTitle(
  store: Store,
  model: Model,
  { visitor, chat, limits, meter, log, hooks }: Turn,
  firstText: string,
): Promise<void> {
  const ifStill = chat.title;
  const request = {
    instructions: INSTRUCTIONS,
    text: cut(firstText, 2000),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  const costs: Spending['costUsd'][] = [];
  function count(usage: Spending): void {
    meter.tokensSpent(visitor, usage);
    costs.push(usage.costUsd);
  }
  try {
    const options = { limits, log, prepare: hooks?.beforeModel, onFailedReply: count };
    const { text, usage } = await writeText([model], request, options);
    count(usage);
    const title = oneLine(text, TITLE_CHARS).replace(/^["“'](.*)["”']$/, '$1');
    if (title) await renameChat(store, visitor, chat.id, { title, ifStill });
  } finally {
    // The turn may have ended by now, and its saves with it.
    for (const cost of costs) await addChatCost(store.db, chat.key, cost);
  }
}
