import { allowedModels, chooseModels } from '../../models/choose.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { TurnEvent } from '../../protocol/events.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { unknownApproval } from '../calls/decisions.ts';
import type { LeasedChat } from '../chats/leased-chat.ts';
import { VIEW_TURN_PREFIX } from '../chats/rows.ts';
import type { HookTurn } from '../hooks/types.ts';
import type { Work } from './admit.ts';
import type { LiveTurn } from './live-turn.ts';
import { runTurn } from './loop.ts';
import { prepareTurn } from './prepare.ts';
import type { TurnRequest } from './request.ts';
import { RunningTurns } from './running-turns.ts';
import type { TurnServices } from './services.ts';
import { summarize } from './summary.ts';
import { firstTextOf, takeChat } from './take-chat.ts';
import { writeTitle } from './titles.ts';
import type { Turn } from './turn.ts';

/** Starts turns: takes the chat, records the request, and hands the loop what it works with. */
export class Turns {
  readonly running: RunningTurns;
  readonly #services: TurnServices;
  readonly #afterTurnHooks = new Set<Promise<void>>();

  constructor(services: TurnServices) {
    this.#services = services;
    this.running = new RunningTurns(services.settings.limits);
  }

  /** Resolves once the request is stored, and the turn runs on from there. A refusal rejects, with nothing changed. */
  async start(visitor: Visitor, request: TurnRequest): Promise<LiveTurn> {
    const models = chooseModels(allowedModels(this.#services.models, visitor.models), request.model);
    const { messageChars } = this.#services.settings.limits;
    const length = request.message?.text.length ?? 0;
    if (length > messageChars) {
      throw new TurnpikeError('invalid_request', `The message has ${length} characters; the limit is ${messageChars}.`);
    }
    const allowance = await this.#services.budgets.allowance(visitor);
    // A decision needs no model, so it is taken even then.
    if (request.message) await allowance.require(0);
    const idPrefix = request.view && VIEW_TURN_PREFIX;
    const live = await this.running.enter(visitor, request.chatId, request.message !== undefined, idPrefix);
    let chat: LeasedChat | undefined;
    try {
      chat = await takeChat(this.#services, live, visitor, request);
      if (chat) {
        live.onNotice = chat.recordNotice.bind(chat);
        const { turn, work } = await prepareTurn(this.#services, { live, chat, visitor, request, models, allowance });
        void this.#run(live, this.#services.tracing?.watchTurn(turn, live, request) ?? turn, work, request);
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

  /** Lets running turns end, and then the hooks that follow them. */
  async close(): Promise<void> {
    await this.running.close();
    await Promise.all(this.#afterTurnHooks);
  }

  async #run(live: LiveTurn, turn: Turn, work: Work, request: TurnRequest): Promise<void> {
    const { store, titleModel, log } = this.#services;
    const { chat, visitor, tally, messageId, channel } = turn;
    // Saving renews the lease, and keeps the answer so far should the process die.
    const heartbeat = setInterval(() => chat.save().catch((error) => live.stop(error)), turn.limits.leaseMs / 3);
    const beganChat = chat.version === 0;
    if (titleModel && channel === 'chat' && beganChat && request.message) {
      writeTitle(store, titleModel, turn, firstTextOf(request.message)).catch(() =>
        log.warn({ messageId }, 'the title model wrote no title'),
      );
    }
    const finishReason = await runTurn(turn, work);
    clearInterval(heartbeat);
    live.end();
    // A view's calls are counted and audited, but are no answer.
    if (request.view) return;
    const { steps, promptTokens, completionTokens, model } = tally;
    const ms = Date.now() - live.startedAt;
    const failure = finishReason === 'error' ? live.events.findLast((event) => event.type === 'error') : undefined;
    turn.meter.turnEnded(visitor, {
      channel,
      model: (model ?? turn.models[0]).id,
      outcome: failure?.code ?? 'ok',
      ms,
      usage: tally,
      beganChat,
    });
    const about = { tenant: visitor.tenantId, messageId, channel, model: model?.id };
    log.info({ ...about, finishReason, steps, promptTokens, completionTokens, ms }, 'turn');
    const hook = turn.hooks?.afterTurn(() => describeTurn(turn, live.events));
    if (!hook) return;
    this.#afterTurnHooks.add(hook);
    await hook;
    this.#afterTurnHooks.delete(hook);
  }
}

function describeTurn({ messageId, tally }: Turn, events: readonly TurnEvent[]): HookTurn {
  const { text, finishReason, error } = summarize(events);
  const { promptTokens, completionTokens, cachedTokens, costUsd, model } = tally;
  const calls = events.filter((event) => event.type === 'tool.result').map(({ type, ...result }) => result);
  const usage = { promptTokens, completionTokens, cachedTokens };
  return { messageId, text, finishReason, error, model: model?.id, usage, costUsd, calls };
}
