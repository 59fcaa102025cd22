import type { Store } from '../../infra/store/store.ts';
import type { Model } from '../../models/model.ts';
import type { Spending } from '../../models/prices.ts';
import { writeText } from '../../models/write-text.ts';
import { cut, oneLine } from '../../util/text.ts';
import { renameChat } from '../chats/histories.ts';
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
  const count = (usage: Spending) => meter.tokensSpent(visitor, usage);
  const { text: written, usage } = await writeText([model], request, {
    limits,
    log,
    prepare: hooks?.beforeModel,
    onFailedReply: count,
  });
  count(usage);
  const title = oneLine(written, TITLE_CHARS).replace(/^["“'](.*)["”']$/, '$1');
  if (title) await renameChat(store, visitor, chat.id, { title, ifStill });
}
