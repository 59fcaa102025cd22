import type { ModelMessage, Usage } from '../../models/model.ts';
import type { ResultView } from '../../protocol/calls.ts';
import type { SourceKind } from '../../protocol/sources.ts';
import type { Role } from '../../protocol/visitor.ts';
import type { ResultMedia } from '../../tools/source.ts';
import type { Channel } from '../../tools/traits.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import type { TurnSummary } from '../turn/summary.ts';

export interface HookContext {
  visitor: { tenantId: string; id: string; role: Role };
  chatId: string;
  channel: Channel;
  /** Aborts once Turnpike no longer waits for the hook. */
  signal: AbortSignal;
}

/** What a model is about to read. */
export interface HookPrompt {
  instructions: string;
  messages: ModelMessage[];
}

export interface HookCall {
  id: string;
  name: string;
  input: JsonObject;
  readOnly: boolean;
  source?: { kind: SourceKind; name: string };
}

/** The text of `refuse` goes in the result that the model reads. The text of `ask` is shown on the card. */
export type HookVerdict = { refuse: string } | { ask: string };

/** Every part of a result. A call that succeeded has `value`, and any other has `error`. */
export interface HookResult extends ResultMedia {
  value?: Json;
  error?: string;
  /** Further parts, such as `view`, which only a view is given. */
  [part: string]: unknown;
}

export interface HookTurn extends Pick<TurnSummary, 'text' | 'finishReason' | 'error'> {
  messageId: string;
  model?: string;
  usage: Usage;
  /** Null if the model's price is unknown. */
  costUsd: number | null;
  /** The calls that ended in this turn. */
  calls: ResultView[];
}

// biome-ignore lint/suspicious/noConfusingVoidType: a hook with no return statement must fit
type Optionally<T> = T | void | Promise<T | void>;

/** The host's own code around each model request, call and turn. A hook that returns nothing changes nothing. */
export interface Hooks {
  /** Can replace what a model reads, for an answer, a summary or a title. The stored chat stays as it is. */
  beforeModel?(prompt: HookPrompt, context: HookContext): Optionally<HookPrompt>;
  /** Can refuse a call or make it ask. It runs again when the call's card is approved. */
  beforeTool?(call: HookCall, context: HookContext): Optionally<HookVerdict>;
  /** Can replace a result before it is stored, shown or read. */
  afterTool?(result: HookResult, call: HookCall, context: HookContext): Optionally<HookResult>;
  afterTurn?(turn: HookTurn, context: HookContext): unknown;
}
