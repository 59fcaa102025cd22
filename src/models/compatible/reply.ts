import { isObject, type Json, type JsonObject, nestsDeeperThan } from '../../util/json.ts';
import { ReplyBudget } from '../bounds.ts';
import { declinedReply, failedStream, type ProviderError } from '../failure.ts';
import type { DeltaSink, ModelReply, Usage } from '../model.ts';
import type { OfferedTool } from '../offer.ts';
import { ThinkTags } from '../think-tags.ts';
import { tokenCount } from '../usage.ts';
import { CallJoiner } from './calls.ts';

const OUTPUT_LIMIT = /^(length|max_tokens|model_length)$/i;
const FAILED = /^(error|abort|aborted|network_error|insufficient_system_resource)$|malformed/i;
const DECLINED = /^(content_filter|safety|refusal|sensitive|prohibited|guardrail)/i;

interface Options {
  tools: OfferedTool<unknown>[];
  secrets: readonly string[];
  onDelta: DeltaSink;
  onProgress: (() => void) | undefined;
}

/** Builds a reply from Chat Completions chunks, accepting every variant whose meaning is clear. */
export class ReplyReader {
  readonly #options: Options;
  readonly #budget = new ReplyBudget();
  readonly #calls: CallJoiner;
  readonly #content = new ThinkTags((type, delta) => this.#emit(type, delta));
  #text = '';
  #reasoning = '';
  /** The field that carried the reasoning. It is sent back in the same field. */
  #reasoningField: string | undefined;
  readonly #reasoningDetails: JsonObject[] = [];
  #extraContent: Json | undefined;
  #finishReason = '';
  #failure: ProviderError | undefined;
  #usage: JsonObject = {};
  #hasDeltas = false;

  constructor(options: Options) {
    this.#options = options;
    this.#calls = new CallJoiner(options.tools, this.#budget);
  }

  get isFinished(): boolean {
    return this.#finishReason !== '';
  }

  read(chunk: JsonObject): void {
    if (chunk.error || chunk.object === 'error') throw failedStream(chunk.error ?? chunk, this.#options.secrets);
    if (isObject(chunk.usage)) this.#usage = chunk.usage;
    const choice = Array.isArray(chunk.choices) ? chunk.choices[0] : undefined;
    if (!isObject(choice)) return;
    if (choice.error) throw failedStream(choice.error, this.#options.secrets);
    if (isObject(choice.usage)) this.#usage = choice.usage;

    // Use `message` only if nothing was streamed. Otherwise it repeats the deltas.
    if (isObject(choice.delta)) this.#readDelta(choice.delta);
    if (!this.#hasDeltas && isObject(choice.message)) this.#readMessage(choice.message);

    const reason = choice.finish_reason;
    if (typeof reason !== 'string' || reason === '' || reason === 'null') return;
    // A failed reply is read to its end too, since its usage comes last. No later reason replaces the failure.
    if (FAILED.test(reason)) this.#failure ??= failedStream(`finish_reason ${reason}`, this.#options.secrets);
    if (DECLINED.test(reason)) this.#failure ??= declinedReply(reason);
    this.#finishReason = reason;
  }

  reply(): ModelReply {
    const usage = readUsage(this.#usage);
    if (this.#failure) throw Object.assign(this.#failure, { usage });
    this.#content.end();
    const hitOutputLimit = OUTPUT_LIMIT.test(this.#finishReason);
    const providerData: JsonObject = {};
    if (this.#reasoningDetails.length > 0) providerData.details = this.#reasoningDetails;
    if (this.#reasoningField) providerData.field = this.#reasoningField;
    if (this.#extraContent) providerData.extraContent = this.#extraContent;

    const parts: ModelReply['parts'] = [];
    if (Object.keys(providerData).length > 0) parts.push({ type: 'reasoning', text: this.#reasoning, providerData });
    else if (this.#reasoning) parts.push({ type: 'reasoning', text: this.#reasoning });
    if (this.#text) parts.push({ type: 'text', text: this.#text });
    parts.push(...this.#calls.parts(hitOutputLimit));
    return { parts, finish: hitOutputLimit ? 'length' : 'stop', usage };
  }

  #readMessage(message: JsonObject): void {
    // Each entry of a whole message is a call of its own, whatever its index and id say.
    const calls = [message.tool_calls].flat().filter(isObject);
    this.#readDelta({ ...message, tool_calls: calls.map((call, index) => ({ ...call, index })) });
  }

  #readDelta(delta: JsonObject): void {
    const { content, reasoning_content: reasoningContent, reasoning } = delta;
    if (typeof reasoningContent === 'string' && (reasoningContent || !this.#reasoningField)) {
      this.#reasoningField = 'reasoning_content';
    }
    if (reasoningContent && typeof reasoningContent === 'string') this.#emit('reasoning', reasoningContent);
    else if (reasoning && typeof reasoning === 'string') {
      this.#reasoningField = 'reasoning';
      this.#emit('reasoning', reasoning);
    }
    if (Array.isArray(delta.reasoning_details)) {
      for (const detail of delta.reasoning_details) this.#readDetail(detail, !reasoningContent && !reasoning);
    }
    if (delta.extra_content && this.#reserve(delta.extra_content)) this.#extraContent = delta.extra_content;

    if (content) this.#readContent(content, 'text');
    if (delta.refusal) this.#readContent(delta.refusal, 'text');
    if (delta.tool_calls || delta.function_call) {
      for (const call of [delta.tool_calls, delta.function_call].flat().filter(isObject)) {
        if (!this.#calls.add(call)) continue;
        this.#hasDeltas = true;
        this.#options.onProgress?.();
      }
    }
  }

  /** Content is a string, or parts such as `{type: "text", text}` and Mistral's `{type: "thinking", thinking}`. */
  #readContent(content: Json | undefined, type: 'text' | 'reasoning'): void {
    if (typeof content === 'string') {
      if (content === '') return;
      this.#hasDeltas = true;
      if (type === 'text') this.#content.feed(content);
      else this.#emit(type, content);
    } else if (Array.isArray(content)) {
      if (!nestsDeeperThan(content)) for (const part of content) this.#readContent(part, type);
    } else if (isObject(content) && !nestsDeeperThan(content)) {
      const isReasoning = content.type === 'thinking' || content.type === 'reasoning';
      this.#readContent(content.thinking ?? content.text, isReasoning ? 'reasoning' : type);
    }
  }

  /** OpenRouter streams a detail in pieces, the signature last, and wants it back whole. */
  #readDetail(detail: Json, isOnlyCopy: boolean): void {
    if (!isObject(detail) || !this.#reserve(detail)) return;
    this.#options.onProgress?.();
    const field = detail.type === 'reasoning.summary' ? 'summary' : 'text';
    const piece = typeof detail[field] === 'string' ? detail[field] : '';
    if (piece && isOnlyCopy) this.#emit('reasoning', piece);

    const last = this.#reasoningDetails.at(-1);
    const continues = last && last.type === detail.type && last.index === detail.index && !last.signature && !last.data;
    if (!continues) {
      this.#budget.addPart();
      this.#reasoningDetails.push({ ...detail });
      return;
    }
    this.#budget.addChars(piece.length);
    const joined = `${last[field] ?? ''}${piece}`;
    for (const key of ['signature', 'data', 'id', 'format']) if (detail[key]) last[key] = detail[key];
    if (joined) last[field] = joined;
  }

  /**
   * Charges opaque data to the budget, or returns false if it nests too deeply to store. The first 128 characters are
   * free, since a reasoning detail repeats its keys with every token.
   */
  #reserve(data: Json): boolean {
    if (nestsDeeperThan(data)) return false;
    this.#budget.addChars(Math.max(0, JSON.stringify(data).length - 128));
    return true;
  }

  #emit(type: 'text' | 'reasoning', delta: string): void {
    this.#budget.addChars(delta.length);
    if (type === 'text') this.#text += delta;
    else this.#reasoning += delta;
    this.#options.onDelta(type, delta);
  }
}

function readUsage(usage: JsonObject): Usage {
  const details = isObject(usage.prompt_tokens_details) ? usage.prompt_tokens_details : {};
  const promptTokens = tokenCount(usage.prompt_tokens ?? usage.input_tokens);
  const cacheWriteTokens = tokenCount(details.cache_write_tokens ?? usage.cache_creation_input_tokens);
  // xAI and Gemini bill reasoning as output, but count it only in the total.
  const restOfTotal = promptTokens > 0 ? tokenCount(usage.total_tokens) - promptTokens : 0;
  return {
    promptTokens,
    completionTokens: Math.max(tokenCount(usage.completion_tokens ?? usage.output_tokens), restOfTotal),
    cachedTokens: tokenCount(details.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens),
    ...(cacheWriteTokens > 0 && { cacheWriteTokens }),
  };
}
