import { prepared } from '../../infra/store/prepared.ts';
import type { Db } from '../../infra/store/store.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { readAccessState } from '../approvals/access-state.ts';
import { giveGrant } from '../approvals/grants.ts';
import { closeLapsedCards } from '../chats/open-calls.ts';
import { pageContextOf } from '../chats/transcript.ts';
import { TurnHooks } from '../hooks/turn-hooks.ts';
import { admit, type Work } from './admit.ts';
import { chatStorage } from './chat-storage.ts';
import type { LiveTurn } from './live-turn.ts';
import { asciiJson, fitsHeader, pageContextText } from './page-context.ts';
import type { TurnRequest } from './request.ts';
import type { TurnServices } from './services.ts';
import type { Turn } from './turn.ts';

const selectRestoredAt = prepared((db) => db.selectFrom('continuity').select('restored_at'));

/** A turn that has leased its chat, and has not yet recorded its request. */
interface Start extends Pick<Turn, 'chat' | 'visitor' | 'models' | 'allowance'> {
  live: LiveTurn;
  request: TurnRequest;
}

/** Records the request, and gathers what the loop works with. If it refuses, nothing has changed. */
export async function prepareTurn(services: TurnServices, start: Start): Promise<{ turn: Turn; work: Work }> {
  const { store, settings, sourcesFor, embeddings, sandboxes, meter, log } = services;
  const { live, chat, visitor, request, models, allowance } = start;
  const { limits, rules } = settings;
  const { emit, signal, messageId } = live;
  const { channel, unattended } = request;
  unattended?.check?.(chat);
  await refuseDelayedDuplicate(start);
  live.ordinal = chat.version;

  const pageContext = currentPage(start, limits.pageContextBytes);
  const sources = await sourcesFor(visitor, {
    chatId: chat.id,
    channel,
    pageContext: asciiJson(pageContext) || undefined,
    pageTools: request.pageTools,
    appPages: request.appPages,
    onNotice: (code, message) => emit({ type: 'notice', code, message }),
  });
  await closeLapsedCards(store.db, visitor, chat);
  const files = request.message?.attachments;
  const { keepFiles, ...storage } = chatStorage(services, { chat, visitor, models, signal, emit });
  const attachments = files && (await keepFiles(files));
  const hooks =
    settings.hooks &&
    new TurnHooks(settings.hooks, { visitor, chatId: chat.id, channel, signal, log, timeoutMs: limits.hookTimeoutMs });
  const work = await admit({
    hooks,
    keepResult: storage.keepResult,
    chat,
    request,
    visitor,
    sources,
    rules,
    limits,
    pageContext,
    attachments,
    messageId,
  });
  // An answer from before a restore may have gone on after the backup, however it had ended then.
  if (!work.isNewMessage && chat.updatedAt < (await restoredAt(store.db))) chat.memory.afterRestore = true;
  const turn: Turn = {
    messageId,
    visitor,
    chat,
    sources,
    rules,
    limits,
    log,
    meter,
    signal,
    emit,
    hooks,
    models,
    allowance,
    channel,
    unattended,
    reader: { locale: request.locale ?? visitor.locale, timezone: request.timezone ?? visitor.timezone },
    openQuestions: request.questions && !unattended ? live.openQuestions : undefined,
    ...storage,
    db: store.db,
    sandboxes,
    embeddings,
    instructions: [settings.instructions, visitor.instructions].filter(Boolean).join('\n\n'),
    notes: (settings.memory && visitor.notes) || [],
    thinking: request.thinking ?? true,
    tally: {
      started: false,
      answerChars: 0,
      steps: 0,
      promptTokens: 0,
      completionTokens: 0,
      cachedTokens: 0,
      costUsd: null,
    },
    readAccessState: (concerned) => readAccessState(store.db, visitor, chat.key, concerned),
    giveGrant: (tool, source, scope) =>
      giveGrant(store, visitor, { tool, source, chat: scope === 'chat' ? chat : undefined }),
  };
  return { turn, work };
}

async function restoredAt(db: Db): Promise<number> {
  return (await selectRestoredAt(db, {})).rows[0]?.restored_at ?? 0;
}

/** Rejects a delayed duplicate request. Its message id would be read as an edit, and cut the chat. */
async function refuseDelayedDuplicate({ chat, request: { message, hasHungUp } }: Start): Promise<void> {
  if (message?.id && hasHungUp?.() && (await chat.indexOfMessage(message.id)) >= 0) {
    throw new TurnpikeError('chat_busy', 'This message has been taken already.');
  }
}

/** The page context. A request that continues a turn and sends none keeps that turn's. */
function currentPage({ live, chat, request }: Start, maxBytes: number): string {
  const continues = !request.message && request.pageContext === undefined;
  const pageContext = continues ? pageContextOf(chat.entries) : pageContextText(request.pageContext);
  if (fitsHeader(pageContext, maxBytes)) return pageContext;
  const message = `The page context is over ${maxBytes} bytes, so it was left out.`;
  live.emit({ type: 'notice', code: 'page_context_dropped', message });
  return '';
}
