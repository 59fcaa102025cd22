// A call's state machine. Calls are immutable, and only `TrackedCall` replaces one with its next state.
//
//   new ──► waiting ──► sent | in_page ──► done
//
// A call that needs no card skips `waiting`, and one that is not run goes to `done` from wherever it is.
// A script is `paused` until it can run, `sent` while it runs, and `paused` again while its own calls wait.
import type { CallPart, ReasoningPart, TextPart } from '../../models/model.ts';
import type { AskReason, Decision } from '../../protocol/approvals.ts';
import type { ArtifactView } from '../../protocol/artifacts.ts';
import type { CallView } from '../../protocol/calls.ts';
import type { SourceTraits } from '../../tools/traits.ts';
import { newId } from '../../util/ids.ts';
import { oneLine } from '../../util/text.ts';
import type { RefusalReason, RunReason } from '../approvals/reasons.ts';
import { type Taint, type UntrustedText, withResult } from '../approvals/taint.ts';
import { type CallResult, resultChars } from './result.ts';

export interface Card extends Pick<CallView, 'summary' | 'labels'> {
  reason: AskReason;
  choices: Decision[];
  /** A digest of the definition and the address that the card stands for. */
  binding: string;
  /** The visitor's epoch when the card opened. Revoking the visitor closes it. */
  epoch: number;
  expiresAt: number;
  /** The names of the untrusted text that makes it ask, or that would even with Always allow. */
  untrustedText?: string[];
}

/** What a stored call keeps of its source. */
export interface CallSource extends Pick<SourceTraits, 'kind' | 'alwaysAllow' | 'thirdParty' | 'browserDecides'> {
  id: string;
  name: string;
  clientId?: string;
  connectionId?: string;
  /** For a tool of an app's page, the name under which the page registered it. */
  pageTool?: string;
}

/** What is called, and with which arguments. */
interface Target extends CallPart {
  id: string;
  title: string;
  /** For a tool of the host's page, its name there, if the model has to call it by another. */
  nameInPage?: string;
  /** Absent if no source has a tool of this name. */
  source?: CallSource;
  readOnly: boolean;
  /** The model had read an app's result when it made this call. */
  tainted?: boolean;
  afterUntrustedText?: boolean;
  /** While the call is open: what its result will count as, or null if that will be trusted. */
  resultText?: UntrustedText | null;
  /** For a script's call: the script, and a digest of what it asked for, which a replay must ask for again. */
  parentCallId?: string;
  requestDigest?: string;
  /** The view that asked for it. */
  viewId?: string;
  /** For a script: its clock, what it has shown, and when the cards that it waits for expire. */
  startedAt?: number;
  artifacts?: Omit<ArtifactView, 'toolCallId'>[];
  pausedUntil?: number;
}

/** What is known of a call that had a card. */
interface Asked {
  card: Card;
  /** What the source says, on the card, about what the call will do. */
  details?: string[];
  decision?: Decision;
}

interface Ending {
  /** Why it ran or was refused. */
  clearance?: RunReason | RefusalReason | 'approved';
  decision?: Decision;
  /** How long its source took. */
  durationMs?: number;
  /** It is a read that keeps giving the same result, as the model is told. */
  stuck?: boolean;
}

/** Lets any field be read from any state, as undefined where the state lacks it. */
type State<Fields> = Readonly<
  Target & Fields & Partial<Record<Exclude<keyof Asked | keyof Ending | 'result', keyof Fields>, undefined>>
>;

export type Call =
  /** `clearance` is set once it may run. */
  | State<{ state: 'new' | 'paused'; clearance?: RunReason }>
  | State<{ state: 'waiting' } & Omit<Asked, 'decision'>>
  /** `sent` is on disk before a write leaves. `in_page` waits for the browser's result. */
  | State<{ state: 'sent' | 'in_page'; clearance?: RunReason | 'approved' } & Partial<Asked>>
  | State<{ state: 'done'; result: CallResult } & Ending & Partial<Asked>>;

export function newCall(part: CallPart): Call {
  return { ...part, id: newId('call'), title: oneLine(part.name, 64), readOnly: false, state: 'new' };
}

/** Whether a finished call reached its source, whatever came of it. */
export function wasRun({ clearance, result }: Call): boolean {
  return clearance !== undefined && result !== undefined && result.status !== 'not_run' && result.status !== 'denied';
}

/** The entry of a chat in which calls are stored. */
export interface CallEntry {
  parts: (TextPart | ReasoningPart | Call)[];
}

/** What a chat remembers of its calls, even those that the model no longer sees. */
export interface CallMemory {
  unknownOutcomeTools: string[];
  taint: Taint;
}

interface CallStore<Entry> {
  readonly memory: CallMemory;
  /** Marks an entry for the next save. */
  touch(entry: Entry): void;
}

/** A stored call and its transitions. Each transition marks the call for saving, and throws in the wrong state. */
export class TrackedCall {
  readonly #memory: CallMemory;
  readonly #touch: () => void;
  readonly #entry: CallEntry;
  readonly #index: number;

  static allIn<Entry extends CallEntry>(chat: CallStore<NoInfer<Entry>>, entry: Entry): TrackedCall[] {
    const touch = () => chat.touch(entry);
    return entry.parts.flatMap((part, index) =>
      part.type === 'call' ? new TrackedCall(chat.memory, touch, entry, index) : [],
    );
  }

  private constructor(memory: CallMemory, touch: () => void, entry: CallEntry, index: number) {
    this.#memory = memory;
    this.#touch = touch;
    this.#entry = entry;
    this.#index = index;
  }

  get current(): Call {
    return this.#entry.parts[this.#index] as Call;
  }

  /** Notes what the catalog and the check of the arguments say about a new call. */
  resolve(target: Partial<Omit<Target, 'id' | 'name'>>): void {
    this.#become({ ...this.#in('new'), ...target });
  }

  allow(clearance: RunReason): void {
    this.#become({ ...this.#in('new'), clearance });
  }

  ask(card: Card, details?: string[]): void {
    this.#become({ ...this.#in('new'), state: 'waiting', clearance: undefined, card, details });
  }

  pause(pausedUntil: number): void {
    const { card, details, decision, ...script } = this.#in('new', 'sent');
    const startedAt = script.startedAt ?? Date.now();
    this.#become({ ...script, state: 'paused', clearance: 'read_only', startedAt, pausedUntil });
  }

  show(artifact: Omit<ArtifactView, 'toolCallId'>): void {
    const script = this.#in('sent');
    this.#become({ ...script, artifacts: [...(script.artifacts ?? []), artifact] });
  }

  /** Returns a function that undoes this, for when the intent cannot be stored. */
  send(state: 'sent' | 'in_page', decision?: Decision): () => void {
    const before = this.#in('new', 'waiting', 'paused');
    this.#become({ ...before, state, decision, clearance: decision ? 'approved' : before.clearance });
    return () => this.#become(before);
  }

  /** `quotesSource` is for a result that holds the source's words although the call was never sent. */
  settle(result: CallResult, ending?: Ending & Pick<Target, 'resultText'>, quotesSource = false): void {
    const { resultText = null, ...call } = { ...this.#in('new', 'waiting', 'paused', 'sent', 'in_page'), ...ending };
    const { source, state } = call;
    const memory = this.#memory;
    if (source && (quotesSource || state === 'sent' || state === 'in_page')) {
      memory.taint = withResult(memory.taint, { ...call, source }, resultText, resultChars(result));
    }
    if (result.status === 'unknown' && !memory.unknownOutcomeTools.includes(call.name)) {
      memory.unknownOutcomeTools.push(call.name);
    }
    this.#become({ ...call, state: 'done', result });
  }

  /** Replaces a closed call with a new one, under a new id, for the same tool and arguments. */
  reissue(): void {
    const { type, name, input, providerData, tainted, afterUntrustedText, parentCallId, requestDigest, viewId } =
      this.#in('done');
    const kept = { tainted, afterUntrustedText, parentCallId, requestDigest, viewId };
    this.#become({ ...newCall({ type, name, input, providerData }), ...kept });
  }

  #in<Name extends Call['state']>(...states: Name[]): Call & { state: Name } {
    const call = this.current;
    if (!states.includes(call.state as Name)) throw new Error(`A call is ${call.state}, not ${states.join(' or ')}.`);
    return call as Call & { state: Name };
  }

  #become(call: Call): void {
    this.#entry.parts[this.#index] = call;
    this.#touch();
  }
}
