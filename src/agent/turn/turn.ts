import type { Limits } from '../../infra/limits.ts';
import type { Log } from '../../infra/log.ts';
import type { Model, Usage } from '../../models/model.ts';
import { tokensOf } from '../../models/usage.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { Allowance } from '../../platform/usage/budgets.ts';
import type { Meter } from '../../platform/usage/meter.ts';
import type { Emit } from '../../protocol/events.ts';
import type { Reply } from '../../tools/elicitation/question.ts';
import type { EmbeddingIndex } from '../../tools/search/embedding-index.ts';
import type { Source, Tool } from '../../tools/source.ts';
import type { Channel } from '../../tools/traits.ts';
import type { AccessState } from '../approvals/access-state.ts';
import type { Rule } from '../approvals/rules.ts';
import type { ImageData } from '../chats/attachments.ts';
import type { LeasedChat } from '../chats/leased-chat.ts';
import type { Unattended } from './request.ts';

/** All that the loop works with. Storage, sources and models are passed in, so every channel shares it. */
export interface Turn {
  readonly messageId: string;
  readonly channel: Channel;
  readonly unattended?: Unattended;
  readonly visitor: Visitor;
  readonly chat: LeasedChat;
  /** In order of precedence, should two offer the same name. */
  readonly sources: readonly Source[];
  /** In order of failover. */
  readonly models: readonly [Model, ...Model[]];
  readonly embeddings?: EmbeddingIndex;
  readonly instructions: string;
  /** The images that the model is still shown. */
  readonly images: ImageData;
  readonly thinking: boolean;
  readonly rules: readonly Rule[];
  readonly limits: Limits;
  readonly allowance: Allowance;
  readonly log: Log;
  readonly meter: Meter;
  readonly signal: AbortSignal;
  readonly emit: Emit;
  /** Who takes the reply to each open question, by its id. Absent where nobody could answer. */
  readonly awaited?: Map<string, (reply: Reply) => void>;
  readonly tally: Tally;
  readAccessState(sources: readonly Source[]): Promise<AccessState>;
  giveGrant(tool: Tool, source: Source, scope: 'chat' | 'standing'): Promise<void>;
}

/** What the turn has produced so far. */
interface Tally extends Usage {
  started: boolean;
  answerChars: number;
  steps: number;
  /** The model that answered last. Later steps begin with it. */
  model?: Model;
  /** The bytes of chat that a request may hold, once a provider has reported an overflow. */
  room?: number;
  toldOfImages?: boolean;
}

export function spend({ chat, tally }: Turn, usage: Usage): void {
  chat.spend(tokensOf(usage));
  tally.promptTokens += usage.promptTokens;
  tally.completionTokens += usage.completionTokens;
  tally.cachedTokens += usage.cachedTokens;
}
