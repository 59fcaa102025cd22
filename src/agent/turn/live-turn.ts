import { setMaxListeners } from 'node:events';
import type { Emit, TurnEvent } from '../../protocol/events.ts';
import type { Reply } from '../../tools/elicitation/question.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import { STOPPED } from './loop.ts';

type Delta = Extract<TurnEvent, { delta: string }>;

const MAX_READERS = 16;
/** Progress is throttled for each call, but a turn can make thousands of calls. */
const MAX_PROGRESS_EVENTS = 10_000;

/**
 * A turn as its readers see it. Each reader keeps only its place in the one list of events, which the turn's own
 * limits bound, so a slow or absent reader costs no memory and holds nothing up.
 */
export class LiveTurn {
  readonly chatId: string;
  readonly messageId: string;
  readonly startedAt = Date.now();
  readonly events: TurnEvent[] = [];
  readonly openQuestions = new Map<string, (reply: Reply) => void>();
  /** Rises from turn to turn of a chat, which tells their events apart. */
  ordinal = 0;
  ended = false;
  onNotice?: (event: TurnEvent & { type: 'notice' }) => void;
  /** Resolves once the chat is stored and free. */
  readonly finished: Promise<void>;
  readonly #abort = new AbortController();
  readonly #readers = new Set<() => void>();
  #resolveFinished = () => {};
  #onUnused: (() => void) | undefined;
  #waking = false;
  /** Deltas that arrive together become one event. Readers see it only once it is whole. */
  #joined: Delta | undefined;
  #progressEvents = 0;

  /** `onUnused` is called when the turn has ended and its last reader has left. */
  constructor(chatId: string, onUnused: () => void, idPrefix = 'msg') {
    this.messageId = newId(idPrefix);
    this.chatId = chatId;
    this.#onUnused = onUnused;
    // Every list and read under way listens for the stop.
    setMaxListeners(0, this.signal);
    this.finished = new Promise((resolve) => {
      this.#resolveFinished = resolve;
    });
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  stop(reason: Error = STOPPED): void {
    if (!this.ended) this.#abort.abort(reason);
  }

  /** Only the first reply to a question counts. */
  async answer(reply: Reply): Promise<void> {
    this.openQuestions.get(reply.questionId)?.(reply);
  }

  readonly emit: Emit = (event) => {
    if (event.type === 'tool.progress' && ++this.#progressEvents > MAX_PROGRESS_EVENTS) return;
    if (event.type === 'notice') this.onNotice?.(event);
    if (!('delta' in event)) this.publish(event);
    else if (this.#joined?.type === event.type) this.#joined.delta += event.delta;
    else {
      this.#publishJoined();
      this.#joined = event;
      this.#wake();
    }
  };

  /** Adds an event as it is. */
  protected publish(event: TurnEvent): void {
    this.#publishJoined();
    this.events.push(event);
    this.#wake();
  }

  end(): void {
    this.#publishJoined();
    this.ended = true;
    this.onNotice = undefined;
    this.#wake();
    this.#resolveFinished();
    this.#releaseIfUnused();
  }

  /** Calls `onChange` after new events and after the end. Returns the way to leave. */
  watch(onChange: () => void): () => void {
    if (this.#readers.size >= MAX_READERS) {
      throw new TurnpikeError('too_many_turns', `This turn already has ${MAX_READERS} readers. Close one first.`);
    }
    this.#readers.add(onChange);
    return () => {
      this.#readers.delete(onChange);
      this.#releaseIfUnused();
    };
  }

  /** Events that come from one chunk of the model's stream go out in one write, and none waits for a later one. */
  #wake(): void {
    if (this.#waking) return;
    this.#waking = true;
    process.nextTick(this.#notify);
  }

  readonly #notify = (): void => {
    this.#waking = false;
    this.#publishJoined();
    for (const onChange of this.#readers) onChange();
  };

  #publishJoined(): void {
    if (this.#joined) this.events.push(this.#joined);
    this.#joined = undefined;
  }

  #releaseIfUnused(): void {
    if (!this.ended || this.#readers.size > 0) return;
    this.#onUnused?.();
    this.#onUnused = undefined;
  }
}
