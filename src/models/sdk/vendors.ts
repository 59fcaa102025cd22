import { isObject, type Json, type JsonObject, sha256 } from '../../util/json.ts';
import { GEMINI_DIALECT } from '../gemini-dialect.ts';
import { FOREIGN_CALL_SIGNATURE } from '../history.ts';
import type { Dialect } from '../schema.ts';
import type { SdkModel } from '../settings.ts';
import type { ProviderOptions } from './reply.ts';
import type { PlainDelta } from './shortcut.ts';

interface StepFacts {
  name: string;
  /** Undefined when the request is to say nothing about reasoning. */
  thinking: boolean | undefined;
  cacheKey: string;
}

/** Everything in which one vendor's API differs from the next. */
export interface Vendor {
  protocol: string;
  dialect: Dialect;
  maxTools: number;
  /** Whether a failed result is flagged as one, so that its text need not say so. */
  flagsErrors?: boolean;
  /** Whether strict mode, in which models fill optional arguments with blanks, has to be turned off. */
  strictByDefault?: boolean;
  /** The options that mark the end of a prefix to cache, for vendors that do not cache by default. */
  cacheMarks?(name: string): { instructions?: ProviderOptions; history?: ProviderOptions };
  reasons(name: string): boolean;
  options(step: StepFacts): ProviderOptions;
  /** The options that a call needs if another model made it. */
  foreignCall?(name: string): ProviderOptions | undefined;
}

interface HostedVendor extends Vendor {
  load(): Promise<(name: string, settings: { baseURL: string; apiKey?: string; fetch: typeof fetch }) => SdkModel>;
  plainDelta(event: JsonObject): PlainDelta | undefined;
}

const onlyItem = (list: Json | undefined) => (Array.isArray(list) && list.length === 1 ? list[0] : undefined);
const hasOnly = (value: Json | undefined, ...keys: string[]): value is JsonObject =>
  isObject(value) && Object.keys(value).every((key) => keys.includes(key));

/** The version in a name: 5.5 for `claude-sonnet-5-5`, 4 for `claude-opus-4-20250514`, 0 if there is none. */
function versionOf(name: string, family: string): number {
  const match = new RegExp(`${family}-(?:[a-z]+-)?(\\d+)(?:[.-](\\d)(?![\\da-z]))?`).exec(name);
  return match ? Number(`${match[1]}.${match[2] ?? 0}`) : 0;
}

const CLAUDE_THINKING_BUDGET_TOKENS = 4_096;
const CLAUDE_CACHE_MARK = { anthropic: { cacheControl: { type: 'ephemeral' } } };

const anthropic: HostedVendor = {
  protocol: 'anthropic',
  dialect: { propertyName: /^[\w.-]{1,64}$/, keeps: () => true },
  maxTools: Number.POSITIVE_INFINITY,
  flagsErrors: true,
  cacheMarks: () => ({ instructions: CLAUDE_CACHE_MARK, history: CLAUDE_CACHE_MARK }),
  reasons: (name) => versionOf(name, 'claude') >= 4,
  options({ name, thinking }): ProviderOptions {
    if (thinking === undefined) return {};
    const version = versionOf(name, 'claude');
    // These models always think, so only their effort can be lowered.
    const alwaysThinks = name.includes('fable') || (name.includes('opus') && version >= 5.5);
    if (!thinking && alwaysThinks) return { anthropic: { effort: 'low', sendReasoning: false } };
    if (!thinking) return { anthropic: { thinking: { type: 'disabled' }, sendReasoning: false } };
    if (version < 4.6)
      return { anthropic: { thinking: { type: 'enabled', budgetTokens: CLAUDE_THINKING_BUDGET_TOKENS } } };
    const adaptive: JsonObject = { type: 'adaptive', display: 'summarized' };
    // From 5.1 a thinking block is bound to the tools and history before it, and both change within a chat.
    if (version >= 5.1) adaptive.blockBinding = { prefixMismatchBehavior: 'drop_block' };
    return { anthropic: { thinking: adaptive } };
  },
  async load() {
    const { createAnthropic } = await import('@ai-sdk/anthropic');
    return (name, settings) => createAnthropic(settings)(name);
  },
  plainDelta({ type, index, delta }) {
    if (type !== 'content_block_delta' || !isObject(delta) || typeof index !== 'number') return undefined;
    if (delta.type === 'text_delta') return { block: `text ${index}`, text: delta.text };
    return delta.type === 'thinking_delta' ? { block: `thinking ${index}`, text: delta.thinking } : undefined;
  },
};

const openai: HostedVendor = {
  protocol: 'responses',
  strictByDefault: true,
  // From 5.6, OpenAI caches only the whole prompt by default. Mark the instructions, so that other chats reuse them.
  cacheMarks: (name) =>
    versionOf(name, 'gpt') >= 5.6 ? { instructions: { openai: { promptCacheBreakpoint: { mode: 'explicit' } } } } : {},
  dialect: { keeps: () => true },
  maxTools: Number.POSITIVE_INFINITY,
  reasons: (name) => /^o\d/.test(name) || (versionOf(name, 'gpt') >= 5 && !name.includes('-chat')),
  options({ name, thinking, cacheKey }) {
    const options: JsonObject = { store: false, promptCacheKey: sha256(cacheKey) };
    if (thinking === undefined) return { openai: options };
    const version = versionOf(name, 'gpt');
    const canSkip = (version >= 5.1 && version < 6) || /^gpt-(6-sol|6-luna|6\.1-terra)$/.test(name);
    if (thinking) options.reasoningSummary = 'auto';
    else options.reasoningEffort = canSkip ? 'none' : 'low';
    return { openai: { ...options, forceReasoning: true } };
  },
  async load() {
    const { createOpenAI } = await import('@ai-sdk/openai');
    return (name, settings) => createOpenAI(settings).responses(name);
  },
  plainDelta({ type, item_id: id, summary_index: index, delta: text }) {
    if (typeof id !== 'string') return undefined;
    if (type === 'response.output_text.delta') return { block: id, text };
    const isSummary = type === 'response.reasoning_summary_text.delta' && typeof index === 'number';
    return isSummary ? { block: `${id} ${index}`, text } : undefined;
  },
};

const google: HostedVendor = {
  protocol: 'google',
  dialect: GEMINI_DIALECT,
  maxTools: 512,
  reasons: (name) => versionOf(name, 'gemini') >= 2.5 || /gemini-.*latest/.test(name),
  options({ name, thinking }): ProviderOptions {
    if (thinking === undefined) return {};
    if (thinking) return { google: { thinkingConfig: { includeThoughts: true } } };
    if (versionOf(name, 'gemini') !== 2.5) return { google: { thinkingConfig: { thinkingLevel: 'low' } } };
    return { google: { thinkingConfig: { thinkingBudget: name.includes('pro') ? 128 : 0 } } };
  },
  foreignCall: (name) =>
    /gemini-[12]\b/.test(name) ? undefined : { google: { thoughtSignature: FOREIGN_CALL_SIGNATURE } },
  async load() {
    const { createGoogleGenerativeAI } = await import('@ai-sdk/google');
    return (name, settings) => createGoogleGenerativeAI(settings)(name);
  },
  // Skipping events loses no usage. The last event has the totals, and its finish reason keeps it off the shortcut.
  plainDelta({ candidates, error }) {
    const candidate = onlyItem(candidates);
    const part =
      hasOnly(candidate, 'content', 'index') && isObject(candidate.content) && onlyItem(candidate.content.parts);
    if (error || !hasOnly(part, 'text', 'thought')) return undefined;
    return { block: part.thought === true ? 'thought' : 'text', text: part.text };
  },
};

export const VENDORS = { anthropic, openai, google };

const unknown: Vendor = {
  protocol: 'ai-sdk',
  dialect: anthropic.dialect,
  maxTools: 128,
  reasons: () => true,
  options: () => ({}),
};

/** The vendor of a model that the caller built, from a provider name such as `vertex.anthropic.messages`. */
export function vendorOf(provider: string): Vendor {
  if (provider.includes('anthropic')) return anthropic;
  if (provider.startsWith('google.')) return google;
  return provider === 'openai.responses' ? openai : unknown;
}
