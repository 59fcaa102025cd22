import type { ErrorCode } from '../util/errors.ts';
import type { ArtifactView } from './artifacts.ts';
import type { CallView, ResultView } from './calls.ts';
import type { Citation } from './citations.ts';
import type { QuestionOutcome, QuestionView } from './questions.ts';
import type { Progress } from './sources.ts';

type NoticeCode =
  | 'source_unavailable'
  | 'source_unauthorized'
  | 'attachment_cut'
  | 'images_left_out'
  | 'model_switched'
  | 'messages_left_out'
  | 'call_not_made'
  | 'page_context_dropped'
  | 'client_tool_dropped'
  | 'history_compacted'
  | 'question_declined'
  | 'history_trimmed';

export type FinishReason = 'stop' | 'tool_calls' | 'length' | 'error';

export interface TokenUsage {
  promptTokens: number;
  completionTokens: number;
  totalTokens: number;
  /** The part of `promptTokens` that the provider read from its cache. */
  cachedTokens?: number;
}

/**
 * Everything that a turn reports; every stream format is encoded from it. In order:
 * 1. a `tool.result` for each decided call;
 * 2. `message.start`, just before the model's first output;
 * 3. for each step, deltas, its `tool.call`s, `context.usage`, then progress, questions and results;
 * 4. `max_steps` or `error` if one applies, `message.end`, and last `chat.title`.
 * A script's calls and artifacts come between its `tool.call` and its `tool.result`, and so can also come before 2.
 * A `citation` comes just before the `text.delta` that completes its first `[^ref]` in a message.
 * A `notice` can come anywhere. A `tool.call` comes again, with the same id, when its card opens late or when
 * an approved frontend call is handed to the page. A turn that fails before any output has no `message.end`.
 */
export type TurnEvent =
  | { type: 'message.start' }
  | { type: 'text.delta' | 'reasoning.delta'; delta: string }
  | ({ type: 'tool.call' } & CallView)
  | ({ type: 'tool.progress'; toolCallId: string; title: string } & Progress)
  | ({ type: 'question.open' } & QuestionView)
  | { type: 'question.closed'; questionId: string; toolCallId: string; outcome: QuestionOutcome; replyId?: string }
  | ({ type: 'tool.result' } & ResultView)
  | ({ type: 'artifact' } & ArtifactView)
  | ({ type: 'citation' } & Citation)
  | { type: 'context.usage'; usedTokens: number; maxTokens: number; percent: number }
  | { type: 'notice'; code: NoticeCode; message: string }
  | { type: 'max_steps'; maxSteps: number; canContinue: true }
  | { type: 'error'; code: Exclude<ModelErrorCode, 'context_overflow'> | ErrorCode; message: string }
  | { type: 'message.end'; finishReason: FinishReason; usage?: TokenUsage; stopped?: true }
  | { type: 'chat.title'; title: string };

export type Emit = (event: TurnEvent) => void;

export type ModelErrorCode = 'rate_limited' | 'overloaded' | 'insufficient_credits' | 'context_overflow' | 'llm_error';
