import type { Log } from '../../infra/log.ts';
import type { Model, Usage } from '../../models/model.ts';
import { addCosts, type Spending } from '../../models/prices.ts';
import { tokensOf } from '../../models/usage.ts';
import type { Allowance } from '../../platform/usage/budgets.ts';
import type { Note } from '../../protocol/notes.ts';
import type { EmbeddingIndex } from '../../tools/search/embedding-index.ts';
import type { Source } from '../../tools/source.ts';
import type { ImageData } from '../chats/attachments.ts';
import type { ScriptScope } from '../scripts/run-script.ts';

/** All that the loop works with. Storage, sources and models are passed in, so every channel shares it. */
export interface Turn extends ScriptScope {
  readonly messageId: string;
  /** In order of precedence, should two offer the same name. */
  readonly sources: readonly Source[];
  /** In order of failover. */
  readonly models: readonly [Model, ...Model[]];
  readonly embeddings?: EmbeddingIndex;
  readonly instructions: string;
  /** Empty unless memory is on. */
  readonly notes: readonly Note[];
  /** The images that the model is still shown. */
  readImages(): Promise<ImageData>;
  readonly thinking: boolean;
  readonly allowance: Allowance;
  readonly log: Log;
  readonly tally: TurnProgress;
}

/** What the turn has produced so far. */
interface TurnProgress extends Usage {
  started: boolean;
  answerChars: number;
  steps: number;
  /** Null until a model with a known price has been asked. */
  costUsd: number | null;
  /** The model that answered last. Later steps begin with it. */
  model?: Model;
  /** The bytes of chat that a request may hold, once a provider has reported an overflow. */
  room?: number;
  toldOfImages?: boolean;
  /** How long the turn has waited to try a model again. */
  waitedMs?: number;
}

export function spend({ chat, tally, visitor, meter }: Turn, usage: Spending): void {
  meter.tokensSpent(visitor, usage);
  chat.spend(tokensOf(usage), usage.costUsd);
  tally.promptTokens += usage.promptTokens;
  tally.completionTokens += usage.completionTokens;
  tally.cachedTokens += usage.cachedTokens;
  tally.costUsd = addCosts(tally.costUsd, usage.costUsd);
}
