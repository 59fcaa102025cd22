import { runStep, type StepReply } from '../../models/failover.ts';
import { healthOf } from '../../models/health.ts';
import type { DeltaSink, Model, ModelRequest } from '../../models/model.ts';
import { TOKENS_PER_IMAGE } from '../../models/usage.ts';
import { visitorKey } from '../../protocol/visitor.ts';
import type { Catalog } from '../../tools/catalog.ts';
import type { ImageData } from '../chats/attachments.ts';
import { type Entry, filesIn } from '../chats/transcript.ts';
import { SCRIPT_TOOL_NAME } from '../scripts/source.ts';
import { notesMessage } from './about-visitor.ts';
import { withCallsAsText } from './calls-as-text.ts';
import { modelMessages, systemPrompt } from './prompt.ts';
import { spend, type Turn } from './turn.ts';
import { BYTES_PER_TOKEN, bytesOf } from './window.ts';

/** What of a chat one request holds. */
export interface ChatView {
  entries: readonly Entry[];
  summary?: string;
  callsAsText?: boolean;
}

export const sizeOf = ({ entries, summary = '' }: ChatView) => bytesOf(entries) + Buffer.byteLength(summary);

/** Sends views of a chat to the turn's models, with one step's instructions and tools. */
export class ChatSender {
  /** The model that is asked first. */
  readonly model: Model;
  /** The size of what every request holds besides the chat. */
  readonly fixedBytes: number;
  readonly offersScripts: boolean;
  readonly #turn: Turn;
  readonly #fixed: Omit<ModelRequest, 'messages'>;
  readonly #images: ImageData;
  readonly #onDelta: DeltaSink;
  readonly #toldOfSwitch = new Set<Model>();

  constructor(turn: Turn, catalog: Catalog, images: ImageData, onDelta: DeltaSink) {
    const { chat, tally, signal, thinking } = turn;
    const instructions = systemPrompt(turn, catalog);
    const tools = catalog.offered();
    const imageBytes = images.size * TOKENS_PER_IMAGE * BYTES_PER_TOKEN;
    this.model = tally.model ?? turn.models[0];
    const textBytes = Buffer.byteLength(instructions + turn.notes.map(({ id, text }) => id + text).join());
    this.fixedBytes = tools.reduce((sum, tool) => sum + tool.bytes, textBytes + imageBytes);
    this.offersScripts = tools.some(({ name }) => name === SCRIPT_TOOL_NAME);
    this.#turn = turn;
    this.#images = images;
    this.#onDelta = onDelta;
    // OpenAI shares a cache only within a key: a visitor's chats share their tools, and nobody can probe another's.
    this.#fixed = {
      instructions,
      tools,
      search: catalog.search?.(),
      thinking,
      cacheKey: visitorKey(turn.visitor),
      chatKey: chat.key,
      signal,
    };
  }

  /** Whether `callsAsText` would change this request. */
  hasPlainerForm(view: ChatView): boolean {
    return withCallsAsText(this.#messages(view), this.#fixed.tools.length > 0) !== undefined;
  }

  /** `isPatient` lets a turn that nobody waits for try a failing model for minutes. */
  async send(view: ChatView, bytes: number, isPatient: boolean): Promise<StepReply> {
    const turn = this.#turn;
    const { tally, emit, limits, log } = turn;
    const { retryMs, runTimeoutMs } = limits.tasks;
    const models = [this.model, ...turn.models.filter((model) => model !== this.model)];
    const last = view.entries.findLast((entry) => entry !== streamingStep(turn));
    const reply = await runStep(
      models,
      { ...this.#fixed, messages: this.#messages(view) },
      {
        prepare: turn.hooks?.beforeModel,
        onDelta: this.#onDelta,
        onSwitch: (from, to) => {
          const message = `${from.label} could not answer, so ${to.label} takes over.`;
          if (!this.#toldOfSwitch.has(to)) emit({ type: 'notice', code: 'model_switched', message });
          this.#toldOfSwitch.add(to);
        },
        onImagesLeftOut(message) {
          if (!tally.toldOfImages) emit({ type: 'notice', code: 'images_left_out', message });
          tally.toldOfImages = true;
        },
        endsInResultFiles: last?.kind === 'step' && filesIn(last).length > 0,
        onFailedReply: (usage) => spend(turn, usage),
        // The other half of a run's time is for its work.
        patience: isPatient && turn.unattended ? { retryMs, totalMs: runTimeoutMs / 2, spent: tally } : undefined,
        limits,
        log,
      },
    );
    const health = healthOf(reply.model);
    health.largestBytes = Math.max(health.largestBytes, this.fixedBytes + bytes);
    return reply;
  }

  #messages({ entries, summary, callsAsText }: ChatView) {
    // A failed try may have left reasoning in the step that is being asked for.
    const unfinished = streamingStep(this.#turn);
    const finished = entries.filter((entry) => entry !== unfinished);
    const messages = [...notesMessage(this.#turn.notes, finished), ...modelMessages(finished, this.#images, summary)];
    const offersTools = this.#fixed.tools.length > 0;
    const wouldBeDropped = !offersTools && this.#turn.models.some((model) => model.dropsCallsWithoutTools);
    return ((callsAsText || wouldBeDropped) && withCallsAsText(messages, offersTools)) || messages;
  }
}

export function streamingStep({ chat }: Turn) {
  const last = chat.entries.at(-1);
  return last?.kind === 'step' && last.status === 'streaming' ? last : undefined;
}
