import type { LanguageModelV2StreamPart, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { JsonObject } from '../../util/json.ts';
import { readCall } from '../arguments.ts';
import { ReplyBudget } from '../bounds.ts';
import { brokenReply, declinedReply, ProviderError } from '../failure.ts';
import type { DeltaSink, ModelReply, Usage } from '../model.ts';
import type { OfferedTool } from '../offer.ts';
import { tokenCount } from '../usage.ts';

export type ProviderOptions = Record<string, JsonObject>;

export type StreamPart = LanguageModelV2StreamPart | LanguageModelV3StreamPart;
type Finish = Extract<StreamPart, { type: 'finish' }>;

/** Reasons that the packages pass on as "other", although they mean that the answer failed. */
const FAILED = /TOOL_CALL|FUNCTION_CALL|MALFORMED|MISSING|^OTHER$|UNSPECIFIED|failed/;

interface Block {
  type: 'text' | 'reasoning' | 'call';
  id: string;
  name: string;
  text: string;
  metadata: ProviderOptions;
  /** For a call: its arguments have arrived in full. */
  isComplete?: boolean;
}

/** Builds a reply from the AI SDK's stream parts, keeping each block's metadata to send back. */
export class BlockReader {
  readonly #blocks: Block[] = [];
  readonly #open = new Map<string, Block>();
  readonly #budget = new ReplyBudget();
  readonly #tools: OfferedTool<unknown>[];
  readonly #onDelta: DeltaSink;
  readonly #onProgress: (() => void) | undefined;

  constructor(tools: OfferedTool<unknown>[], onDelta: DeltaSink, onProgress: (() => void) | undefined) {
    this.#tools = tools;
    this.#onDelta = onDelta;
    this.#onProgress = onProgress;
  }

  read(part: StreamPart): void {
    switch (part.type) {
      case 'text-start':
      case 'reasoning-start':
      case 'text-delta':
      case 'reasoning-delta':
      case 'text-end':
      case 'reasoning-end': {
        const type = part.type.startsWith('text') ? 'text' : 'reasoning';
        const block = this.#block(type, part.id, part.providerMetadata);
        if ('delta' in part && part.delta) {
          this.#budget.addChars(part.delta.length);
          block.text += part.delta;
          this.#onDelta(type, part.delta);
        }
        // Reasoning may be hidden, with only its start and end to show that the model is at work.
        if (part.type === 'reasoning-start' || part.type === 'reasoning-end') this.#onProgress?.();
        if (part.type.endsWith('end')) this.#open.delete(`${type} ${part.id}`);
        return;
      }
      case 'tool-input-start':
        if (!part.providerExecuted) this.#block('call', part.id, undefined).name = part.toolName;
        this.#onProgress?.();
        return;
      case 'tool-input-delta':
        this.#budget.addChars(part.delta.length);
        if (part.delta) this.#onProgress?.();
        return;
      case 'tool-call': {
        if (part.providerExecuted) return;
        const block = this.#block('call', part.toolCallId, part.providerMetadata);
        Object.assign(block, { name: part.toolName, text: part.input, isComplete: true });
        this.#open.delete(`call ${part.toolCallId}`);
        this.#budget.addChars(part.input.length);
        this.#onProgress?.();
      }
    }
  }

  reply({ finishReason, usage: counts }: Finish): ModelReply {
    const { unified, raw } = typeof finishReason === 'string' ? { unified: finishReason, raw: '' } : finishReason;
    const usage = readUsage(counts);
    const failure = this.#failure(unified, raw);
    if (failure) throw Object.assign(failure, { usage });
    const hitOutputLimit = unified === 'length';
    const parts = this.#blocks.flatMap((block): ModelReply['parts'] => {
      const { type, text, metadata } = block;
      if (type === 'reasoning') return [{ type, text, providerData: { metadata } }];
      if (type === 'text') {
        const hasMetadata = Object.keys(metadata).length > 0;
        return text ? [{ type, text, ...(hasMetadata && { providerData: { metadata } }) }] : [];
      }
      const mayBeCutOff = !block.isComplete || (hitOutputLimit && block === this.#blocks.at(-1));
      return [readCall({ ...block, providerData: { callId: block.id, metadata } }, this.#tools, mayBeCutOff)];
    });
    return { parts, finish: hitOutputLimit ? 'length' : 'stop', usage };
  }

  #failure(unified: string, raw: string | undefined): ProviderError | undefined {
    if (unified === 'content-filter') return declinedReply(raw || unified);
    const isFailedOther = unified === 'other' && (raw === undefined || FAILED.test(raw));
    if (unified === 'error' || unified === 'unknown' || isFailedOther) {
      return brokenReply(
        raw ? `The finish reason is ${raw.slice(0, 64)}.` : 'The stream ended without a finish reason.',
      );
    }
    const overflowed = raw === 'model_context_window_exceeded' && this.#blocks.length === 0;
    return overflowed ? new ProviderError('context_overflow', raw) : undefined;
  }

  #block(type: Block['type'], id: string, metadata: object | undefined): Block {
    let block = this.#open.get(`${type} ${id}`);
    if (!block) {
      this.#budget.addPart();
      block = { type, id, name: '', text: '', metadata: {} };
      this.#blocks.push(block);
      this.#open.set(`${type} ${id}`, block);
    }
    if (metadata) {
      // Copy through JSON, as storage will. Nulls are dropped, so that they do not erase earlier values.
      const before = JSON.stringify(block.metadata).length;
      const json = JSON.stringify(metadata, (_key, value) => value ?? undefined);
      for (const [provider, fields] of Object.entries<JsonObject>(JSON.parse(json))) {
        block.metadata[provider] = { ...block.metadata[provider], ...fields };
      }
      this.#budget.addChars(JSON.stringify(block.metadata).length - before);
    }
    return block;
  }
}

/** Version 2 of the specification has plain counts where later ones have totals with details. */
function readUsage(usage: Finish['usage']): Usage {
  const { inputTokens: input, outputTokens: output } = usage;
  const cached = 'cachedInputTokens' in usage ? usage.cachedInputTokens : undefined;
  const cacheWriteTokens = typeof input === 'object' ? tokenCount(input.cacheWrite) : 0;
  return {
    promptTokens: tokenCount(typeof input === 'object' ? input.total : input),
    completionTokens: tokenCount(typeof output === 'object' ? output.total : output),
    cachedTokens: tokenCount(typeof input === 'object' ? input.cacheRead : cached),
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
  };
}
