import { setTimeout as sleep } from 'node:timers/promises';
import { giveGrant } from '../approvals/grants.ts';
import { readStanding } from '../approvals/standing.ts';
import { keepAttachments, readRecentImages } from '../chats/attachments.ts';
import type { HeldChat } from '../chats/held-chat.ts';
import { findChat } from '../chats/histories.ts';
import { holdChat } from '../chats/hold.ts';
import { closeLapsedCards } from '../chats/lapsed-cards.ts';
import { pageContextOf } from '../chats/transcript.ts';
import type { Settings } from '../config/settings.ts';
import { TurnpikeError } from '../errors.ts';
import type { Visitor } from '../identity/visitor.ts';
import type { Log } from '../log.ts';
import type { Model } from '../models/model.ts';
import type { Meanings } from '../search/meanings.ts';
import type { Store } from '../store/store.ts';
import type { Tracing } from '../telemetry/tracing.ts';
import { cut } from '../text.ts';
import type { SourcesFor } from '../tools/sources.ts';
import type { Allowance, Budgets } from '../usage/budgets.ts';
import type { Meter } from '../usage/meter.ts';
import { admit, unknownApproval, type Work } from './admit.ts';
import type { LiveTurn } from './live-turn.ts';
import { runTurn } from './loop.ts';
import { asciiJson, fitsHeader, pageContextText } from './page-context.ts';
import type { PlainMessage, TurnRequest } from './request.ts';
import { RunningTurns } from './running-turns.ts';
import { sendSignal } from './signals.ts';
import { writeTitle } from './titles.ts';
import type { Turn } from './turn.ts';

const HOLD_RETRY_MS = 100;

interface Dependencies {
  settings: Settings;
  store: Store;
  models: readonly [Model, ...Model[]];
  titleModel?: Model;
  meanings?: Meanings;
  sourcesFor: SourcesFor;
  meter: Meter;
  budgets: Budgets;
  tracing?: Tracing;
  log: Log;
}

/** Sees each request from a chat first, and either starts its turn another way or calls `startAsChat`. */
export type Detour = (
  visitor: Visitor,
  request: TurnRequest,
  startAsChat: () => Promise<LiveTurn>,
) => Promise<LiveTurn>;

/** What a new chat is named after. */
function firstTextOf(
  { text, attachments = [] }: NonNullable<TurnRequest['message']>,
  earlier: PlainMessage[] = [],
): string {
  return earlier.find(({ role }) => role === 'user')?.text ?? (text || attachments.map(({ name }) => name).join(', '));
}

/** Starts turns: takes the chat, records the request, and hands the loop what it works with. */
export class Turns {
  readonly running: RunningTurns;
  detour?: Detour;
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.running = new RunningTurns(deps.settings.limits);
  }

  /** Resolves once the request is stored, and the turn runs on from there. A refusal rejects, with nothing changed. */
  start(visitor: Visitor, request: TurnRequest): Promise<LiveTurn> {
    const begin = () => this.#begin(visitor, request);
    return request.channel === 'chat' && this.detour ? this.detour(visitor, request, begin) : begin();
  }

  async #begin(visitor: Visitor, request: TurnRequest): Promise<LiveTurn> {
    const models = this.#modelsFor(request.model);
    const { messageChars } = this.#deps.settings.limits;
    const length = request.message?.text.length ?? 0;
    if (length > messageChars) {
      throw new TurnpikeError('invalid_request', `The message has ${length} characters; the limit is ${messageChars}.`);
    }
    const allowance = await this.#deps.budgets.allowance(visitor);
    // A decision needs no model, so it is taken even then.
    if (request.message && allowance.tokens <= 0) throw allowance.refusal();
    const live = await this.running.enter(visitor, request.chatId, request.message !== undefined);
    let chat: HeldChat | undefined;
    try {
      chat = await this.#hold(live, visitor, request);
      if (chat) {
        const { turn, work } = await this.#prepare(live, chat, visitor, request, { models, allowance });
        void this.#run(live, this.#deps.tracing?.watchTurn(turn, live, request) ?? turn, work, request);
        return live;
      }
      if (request.decisions?.size) throw unknownApproval();
      live.emit({ type: 'message.end', finishReason: 'stop' });
      live.end();
      return live;
    } catch (error) {
      await chat?.abandon();
      live.end();
      throw error;
    }
  }

  #modelsFor(name: string | undefined): Turn['models'] {
    const { models } = this.#deps;
    if (name === undefined) return models;
    const wanted = name.trim().toLowerCase();
    const chosen = models.find(({ id, aliases }) => [id, ...aliases].some((known) => known.toLowerCase() === wanted));
    if (chosen) return [chosen, ...models.filter((model) => model !== chosen)];
    const known = models.map(({ id }) => id).join(', ');
    throw new TurnpikeError(
      'unknown_model',
      `There is no model ${JSON.stringify(cut(name, 80))}. Choose from: ${known}.`,
    );
  }

  /** A turn in another process may hold the chat. A message stops it, and if that process has died its hold lapses. */
  async #hold(live: LiveTurn, visitor: Visitor, request: TurnRequest): Promise<HeldChat | undefined> {
    const { store, settings } = this.#deps;
    const { leaseMs } = settings.limits;
    const hold = { store, visitor, chatId: request.chatId, channel: request.channel, holder: live.messageId, leaseMs };
    const firstText = request.message && firstTextOf(request.message, request.earlier);
    // A write that has been sent is seen through, however the turn ends.
    const deadline = Date.now() + leaseMs + settings.limits.host.callTimeoutMs;
    let stopped: string | null | undefined;
    for (;;) {
      const chat = await holdChat(hold, firstText);
      if (chat !== 'busy') return chat === 'missing' ? undefined : chat;
      if (Date.now() > deadline || live.signal.aborted) {
        throw new TurnpikeError('chat_busy', 'Another turn is running in this chat. Try again when it has ended.');
      }
      const messageId = request.message && (await findChat(store.db, visitor, request.chatId))?.holder;
      if (messageId && messageId !== stopped) await sendSignal(store.db, { kind: 'stop', messageId });
      stopped = messageId;
      await sleep(HOLD_RETRY_MS);
    }
  }

  async #prepare(
    live: LiveTurn,
    chat: HeldChat,
    visitor: Visitor,
    request: TurnRequest,
    means: { models: Turn['models']; allowance: Allowance },
  ): Promise<{ turn: Turn; work: Work }> {
    const { store, settings, sourcesFor, meter, log } = this.#deps;
    const { limits, rules } = settings;
    const { emit, signal, messageId } = live;
    const { channel, unattended } = request;
    unattended?.check?.(chat);
    // A copy that was held up on its way, while its sender tried again and went on, would undo all that came since.
    const messageSent = request.message?.id;
    if (messageSent && request.hasHungUp?.() && (await chat.indexOfMessage(messageSent)) >= 0) {
      throw new TurnpikeError('chat_busy', 'This message has been taken already.');
    }
    live.ordinal = chat.version;

    // A request that only continues a turn is still on that turn's page, unless it says otherwise.
    const continues = !request.message && request.pageContext === undefined;
    let pageContext = continues ? pageContextOf(chat.entries) : pageContextText(request.pageContext);
    if (!fitsHeader(pageContext, limits.pageContextBytes)) {
      pageContext = '';
      const message = `The page context is over ${limits.pageContextBytes} bytes, so it was left out.`;
      emit({ type: 'notice', code: 'page_context_dropped', message });
    }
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
    const room = { chars: limits.files.chars, contextTokens: means.models[0].contextTokens };
    const attachments = files && (await keepAttachments(store.db, chat.key, files, room, emit));
    const work = await admit({
      chat,
      request,
      visitor,
      sources,
      pageContext,
      attachments,
      resultChars: limits.host.resultChars,
      appResultChars: limits.apps.resultChars,
    });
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
      ...means,
      channel,
      unattended,
      awaited: request.questions && !unattended ? live.awaited : undefined,
      meanings: this.#deps.meanings,
      instructions: visitor.instructions ?? settings.instructions,
      images: await readRecentImages(store.db, chat),
      thinking: request.thinking ?? true,
      tally: { started: false, answerChars: 0, steps: 0, promptTokens: 0, completionTokens: 0, cachedTokens: 0 },
      readStanding: (concerned) => readStanding(store.db, visitor, chat.key, concerned),
      giveGrant: (tool, source, scope) =>
        giveGrant(store, visitor, { tool, source, chat: scope === 'chat' ? chat : undefined }),
    };
    return { turn, work };
  }

  async #run(live: LiveTurn, turn: Turn, work: Work, request: TurnRequest): Promise<void> {
    const { store, titleModel, log } = this.#deps;
    const { chat, visitor, tally, messageId, channel } = turn;
    // Saving renews the hold, and keeps the answer so far should the process die.
    const heartbeat = setInterval(() => chat.save().catch((error) => live.stop(error)), turn.limits.leaseMs / 3);
    if (titleModel && channel === 'chat' && chat.version === 0 && request.message) {
      writeTitle({ store, model: titleModel, limits: turn.limits, log }, visitor, {
        ...chat,
        firstText: firstTextOf(request.message),
      }).catch(() => log.warn({ messageId }, 'the title model wrote no title'));
    }
    const finishReason = await runTurn(turn, work);
    clearInterval(heartbeat);
    live.end();
    const { steps, promptTokens, completionTokens, model } = tally;
    const ms = Date.now() - live.startedAt;
    const failure = finishReason === 'error' ? live.events.findLast((event) => event.type === 'error') : undefined;
    turn.meter.turnEnded(visitor, channel, failure?.code ?? 'ok', ms, tally);
    log.info(
      {
        tenant: visitor.tenantId,
        messageId,
        channel,
        finishReason,
        model: model?.id,
        steps,
        promptTokens,
        completionTokens,
        ms,
      },
      'turn',
    );
  }
}
