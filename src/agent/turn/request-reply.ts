import type { StepReply } from '../../models/failover.ts';
import { factsOf } from '../../models/failure.ts';
import { healthOf } from '../../models/health.ts';
import { type DeltaSink, ModelError } from '../../models/model.ts';
import type { Catalog } from '../../tools/catalog.ts';
import type { Entry, UserEntry } from '../chats/transcript.ts';
import { Compaction } from './compaction.ts';
import { withoutRefused, withoutRefusedPage } from './left-out.ts';
import { withOldResultsById } from './old-results.ts';
import { hasSpoken, noteAccepted, noteRefusal, type Refusal, refusalOf, suspectsIn } from './refusals.ts';
import { ChatSender, type ChatView, sizeOf } from './send-chat.ts';
import type { Turn } from './turn.ts';
import { BYTES_PER_TOKEN, shortenResults, startWithin } from './window.ts';

/** The rest of the context is left for the answer. */
const PROMPT_SHARE = 0.85;
/** After an overflow, the next request is this much of the last. */
const RETRY_SHARE = 0.6;

/** Gets one step's reply. If the provider refuses the chat, it is changed, as little as may help, and sent again. */
export async function requestReply(turn: Turn, catalog: Catalog, onDelta: DeltaSink): Promise<StepReply> {
  const sender = new ChatSender(turn, catalog, await turn.readImages(), onDelta);
  const compaction = new Compaction(turn);
  try {
    const reply = await new ReplyRequest(turn, sender, compaction).run();
    compaction.keep();
    return reply;
  } catch (error) {
    compaction.undo();
    noteRefusal(turn, error);
    throw error;
  }
}

class ReplyRequest {
  readonly #turn: Turn;
  readonly #sender: ChatSender;
  readonly #compaction: Compaction;
  /** The bytes of chat that a request may hold, and those that the last one held. */
  #room: number;
  #sentBytes = 0;
  #callsAsText: boolean;

  constructor(turn: Turn, sender: ChatSender, compaction: Compaction) {
    const { model, fixedBytes } = sender;
    this.#turn = turn;
    this.#sender = sender;
    this.#compaction = compaction;
    this.#room = turn.tally.room ?? model.contextTokens * BYTES_PER_TOKEN * PROMPT_SHARE - fixedBytes;
    this.#callsAsText = turn.chat.memory.callsAsTextFor === model.id;
  }

  async run(): Promise<StepReply> {
    try {
      const reply = await this.#sendFitted();
      noteAccepted(this.#turn);
      return reply;
    } catch (error) {
      const refusal = refusalOf(error);
      if (!refusal || hasSpoken(this.#turn)) throw error;
      const reply = await this.#recover(error, refusal);
      if (!reply) throw error;
      return reply;
    }
  }

  /** Sends the chat made to fit, and smaller again for as long as the provider says that it does not. */
  async #sendFitted(): Promise<StepReply> {
    for (let view = await this.#fit(this.#room); ; ) {
      this.#compaction.keepSummaries();
      this.#sentBytes = sizeOf(view);
      try {
        return await this.#sender.send(view, this.#sentBytes, true);
      } catch (error) {
        if (!(error instanceof ModelError) || error.code !== 'context_overflow' || hasSpoken(this.#turn)) throw error;
        this.#room = this.#sentBytes * RETRY_SHARE;
        this.#turn.tally.room = this.#room;
        view = await this.#fit(this.#room);
        if (sizeOf(view) >= this.#sentBytes) throw error;
      }
    }
  }

  /** The remedies, from the one that loses nothing to the one that loses most. Undefined if none got an answer. */
  async #recover(error: unknown, refusal: Refusal): Promise<StepReply | undefined> {
    const { wasRefused } = this.#turn.chat.memory;
    if (refusal === 'unrelated') return wasRefused ? this.#tryRecent() : undefined;
    const isVerdict = refusal === 'refused' || refusal === 'filtered';
    const { status, retryAfterMs } = factsOf(error);
    const mayBeShape = refusal === 'refused' || (refusal === 'failing' && status !== undefined);
    const mayBeSize = refusal === 'refused' || (refusal === 'limited' && !retryAfterMs);

    const reply =
      (mayBeShape && (await this.#tryCallsAsText())) ||
      ((mayBeSize || (wasRefused && !isVerdict)) && (await this.#trySmaller()));
    if (reply) noteAccepted(this.#turn);
    // One refusal may be chance, so messages are left out only after two in a row.
    if (reply || !wasRefused || refusal === 'limited') return reply || undefined;
    for (const suspects of suspectsIn(this.#turn)) {
      const answered = await this.#tryWithout(suspects, isVerdict);
      if (answered) return answered;
    }
    const latest = this.#turn.chat.window.findLastIndex((entry) => entry.kind === 'user');
    return (await this.#tryWithoutPage()) ?? this.#tryFrom(latest, isVerdict);
  }

  async #tryCallsAsText(): Promise<StepReply | undefined> {
    const view = this.#view(this.#room);
    if (this.#callsAsText || !this.#sender.hasPlainerForm(view)) return undefined;
    const reply = await this.#try({ ...view, callsAsText: true });
    if (reply) this.#turn.chat.memory.callsAsTextFor = this.#sender.model.id;
    return reply;
  }

  /** The room for one smaller try. Undefined if the model has answered a request as large as the last. */
  #smallerRoom(): number | undefined {
    const { model, fixedBytes } = this.#sender;
    const provenRoom = healthOf(model).largestBytes - fixedBytes;
    if (this.#sentBytes <= provenRoom) return undefined;
    return Math.min(this.#sentBytes * RETRY_SHARE, provenRoom > 0 ? provenRoom : Number.POSITIVE_INFINITY);
  }

  /** Nothing says that size was the cause, so the chat is not compacted: only this request is smaller. */
  async #tryRecent(): Promise<StepReply | undefined> {
    const room = this.#smallerRoom();
    return room === undefined ? undefined : this.#tryFrom(startWithin(this.#turn.chat.window, room), false);
  }

  /** Takes a refusal in unknown words for an overflow. */
  async #trySmaller(): Promise<StepReply | undefined> {
    const room = this.#smallerRoom();
    if (room === undefined) return undefined;
    const guess = new Compaction(this.#turn);
    let reply: StepReply | undefined;
    try {
      await guess.compactTo(room);
      const view = this.#view(room);
      if (sizeOf(view) < this.#sentBytes) reply = await this.#try(view);
    } finally {
      if (reply) guess.keep();
      else guess.undo();
    }
    if (reply) this.#turn.tally.room = this.#sentBytes * RETRY_SHARE;
    return reply;
  }

  /** Without a verdict the failure may have passed by itself, so the next request holds the suspects again. */
  async #tryWithout(suspects: UserEntry[], isForGood: boolean): Promise<StepReply | undefined> {
    const reply = await this.#try(this.#view(this.#room, suspects));
    if (!reply) return undefined;
    this.#tell('some of the latest messages');
    if (!isForGood) return reply;
    for (const suspect of suspects) {
      suspect.refusal = 'left_out';
      this.#turn.chat.touch(suspect);
    }
    noteAccepted(this.#turn);
    return reply;
  }

  /** A page is described once, and outlasts the message that brought it. It is left out of this request only. */
  async #tryWithoutPage(): Promise<StepReply | undefined> {
    const entries = withoutRefusedPage(this.#turn.chat.window);
    const reply = entries && (await this.#try(this.#view(this.#room, [], entries)));
    if (reply) this.#tell('knowing the page');
    return reply;
  }

  /** Leaves out the summary, and the window's entries before `start`. */
  async #tryFrom(start: number, isForGood: boolean): Promise<StepReply | undefined> {
    const { memory, window } = this.#turn.chat;
    if (start <= 0 && !memory.summary) return undefined;
    const entries = shortenResults(withoutRefused(window).slice(start), this.#room);
    const reply = await this.#try({ entries, callsAsText: this.#callsAsText });
    if (!reply) return undefined;
    this.#tell('the earlier messages');
    if (!isForGood) return reply;
    noteAccepted(this.#turn);
    memory.windowStart += start;
    memory.summary = undefined;
    return reply;
  }

  /** Undefined if this view is refused too. */
  async #try(view: ChatView): Promise<StepReply | undefined> {
    try {
      return await this.#sender.send(view, sizeOf(view), false);
    } catch (error) {
      if (!refusalOf(error) || hasSpoken(this.#turn)) throw error;
      return undefined;
    }
  }

  async #fit(room: number): Promise<ChatView> {
    const whole = this.#view(Number.POSITIVE_INFINITY);
    if (sizeOf(whole) <= room) return whole;
    await this.#compaction.compactTo(room);
    return this.#view(room);
  }

  #view(room: number, suspects?: UserEntry[], window: readonly Entry[] = this.#turn.chat.window): ChatView {
    const { summary } = this.#turn.chat.memory;
    const accepted = withoutRefused(window, suspects);
    const shown = this.#sender.offersScripts ? withOldResultsById(accepted, Date.now()) : accepted;
    const entries = Number.isFinite(room) ? shortenResults(shown, room - Buffer.byteLength(summary ?? '')) : shown;
    return { entries, summary, callsAsText: this.#callsAsText };
  }

  #tell(what: string): void {
    const message = `The model's provider refused this chat, so the assistant answered without ${what}.`;
    this.#turn.emit({ type: 'notice', code: 'messages_left_out', message });
  }
}
