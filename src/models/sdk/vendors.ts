import { isObject, type Json, type JsonObject, sha256 } from '../../util/json.ts';
import { isClaude } from '../endpoint.ts';
import { GEMINI_DIALECT } from '../gemini-dialect.ts';
import { FOREIGN_CALL_SIGNATURE } from '../history.ts';
import type { Dialect } from '../schema.ts';
import type { PlainDelta } from './shortcut.ts';
import { CLAUDE_TOOL_LOADING, OPENAI_TOOL_LOADING, type ToolLoading } from './tool-loading.ts';

/** Everything in which one vendor's API differs from the next. Options are those of its AI SDK package. */
export interface Vendor {
  protocol: string;
  /** The keys of `providerOptions` that its packages read. They differ between clouds, and between versions. */
  optionKeys: string[];
  dialect: Dialect;
  maxTools: number;
  /** Whether a failed result is flagged as one, so that its text need not say so. */
  flagsErrors?: boolean;
  /** Whether strict mode, in which models fill optional arguments with blanks, has to be turned off. */
  strictByDefault?: boolean;
  /** Whether earlier reasoning has to be left out while reasoning is off, because its package has no option for that. */
  sendsNoReasoningWhenOff?: boolean;
  /** The options that mark the end of a prefix to cache, for vendors that do not cache by default. */
  cacheMarks?(name: string): { instructions?: JsonObject; history?: JsonObject };
  toolLoading?(name: string): ToolLoading | undefined;
  /** The options of every request. */
  options?(cacheKey: string): JsonObject;
  reasons(name: string): boolean;
  /** The ways to ask for reasoning, or for the least of it. The best comes first; the next is tried if it is refused. */
  reasoningOptions?(name: string, wanted: boolean): JsonObject[];
  /** The most output that a model allows, where a request that names no limit would get less. */
  outputLimit?(name: string, operatorOptions: JsonObject): Promise<number>;
  /** The options that a call needs if another model made it. */
  foreignCall?(name: string): JsonObject | undefined;
  plainDelta?(event: JsonObject): PlainDelta | undefined;
}

/** The same options under each key that the vendor's packages read. */
export const keyedFor = ({ optionKeys }: Vendor, options: JsonObject | undefined) =>
  options && Object.fromEntries(optionKeys.map((key) => [key, options]));

const onlyItem = (list: Json | undefined) => (Array.isArray(list) && list.length === 1 ? list[0] : undefined);
const hasOnly = (value: Json | undefined, ...keys: string[]): value is JsonObject =>
  isObject(value) && Object.keys(value).every((key) => keys.includes(key));

/** The version in a name: 5.5 for `claude-sonnet-5-5`, 4 for `claude-opus-4-20250514`, 0 if there is none. */
function versionOf(name: string, family: string): number {
  const match = new RegExp(`${family}-(?:[a-z]+-)?(\\d+)(?:[.-](\\d)(?![\\da-z]))?`).exec(name);
  return match ? Number(`${match[1]}.${match[2] ?? 0}`) : 0;
}

const CLAUDE_THINKING_BUDGET_TOKENS = 4_096;
const CLAUDE_CACHE_MARK = { cacheControl: { type: 'ephemeral' } };

type ClaudeReasoning = {
  thinking?: {
    type: string;
    display?: string;
    budgetTokens?: number;
    blockBinding?: { prefixMismatchBehavior: string };
  };
  effort?: string;
};

function claudeReasoning(name: string, wanted: boolean): ClaudeReasoning[] {
  const version = versionOf(name, 'claude');
  if (!wanted) {
    // A model that always thinks can only have its effort lowered.
    const alwaysThinks = name.includes('fable') || (name.includes('opus') && version >= 5.5);
    return alwaysThinks ? [{ effort: 'low' }] : [{ thinking: { type: 'disabled' } }, { effort: 'low' }];
  }
  const adaptive = { type: 'adaptive', display: 'summarized' };
  const budgeted = { type: 'enabled', budgetTokens: CLAUDE_THINKING_BUDGET_TOKENS };
  // From 5.1 a thinking block is bound to the tools and history before it, and both change within a chat.
  const unbound = { ...adaptive, blockBinding: { prefixMismatchBehavior: 'drop_block' } };
  const ways = version >= 5.1 ? [unbound, adaptive] : version >= 4.6 ? [adaptive] : [budgeted, adaptive];
  return ways.map((thinking) => ({ thinking }));
}

const anthropic: Vendor = {
  protocol: 'anthropic',
  optionKeys: ['anthropic'],
  dialect: { propertyName: /^[\w.-]{1,64}$/, keeps: () => true },
  maxTools: Number.POSITIVE_INFINITY,
  flagsErrors: true,
  cacheMarks: () => ({ instructions: CLAUDE_CACHE_MARK, history: CLAUDE_CACHE_MARK }),
  toolLoading: (name) => (versionOf(name, 'claude') >= 4.5 ? CLAUDE_TOOL_LOADING : undefined),
  reasons: (name) => versionOf(name, 'claude') >= 4,
  reasoningOptions: (name, wanted) =>
    claudeReasoning(name, wanted).map((way) => ({ ...way, sendReasoning: wanted }) as JsonObject),
  plainDelta({ type, index, delta }) {
    if (type !== 'content_block_delta' || !isObject(delta) || typeof index !== 'number') return undefined;
    if (delta.type === 'text_delta') return { block: `text ${index}`, text: delta.text };
    return delta.type === 'thinking_delta' ? { block: `thinking ${index}`, text: delta.thinking } : undefined;
  },
};

const openai: Vendor = {
  protocol: 'responses',
  optionKeys: ['openai'],
  strictByDefault: true,
  // From 5.6, OpenAI caches only the whole prompt by default. Mark the instructions, so that other chats reuse them.
  cacheMarks: (name) =>
    versionOf(name, 'gpt') >= 5.6 ? { instructions: { promptCacheBreakpoint: { mode: 'explicit' } } } : {},
  dialect: { keeps: () => true },
  maxTools: Number.POSITIVE_INFINITY,
  toolLoading: (name) => (versionOf(name, 'gpt') >= 5.4 ? OPENAI_TOOL_LOADING : undefined),
  options: (cacheKey) => ({ store: false, promptCacheKey: sha256(cacheKey) }),
  reasons: (name) => /^o\d/.test(name) || (versionOf(name, 'gpt') >= 5 && !name.includes('-chat')),
  reasoningOptions(name, wanted): JsonObject[] {
    // OpenAI gives summaries only to verified organizations.
    if (wanted) return [{ reasoningSummary: 'auto', forceReasoning: true }, { forceReasoning: true }];
    const version = versionOf(name, 'gpt');
    const canSkip = (version >= 5.1 && version < 6) || /^gpt-(6-sol|6-luna|6\.1-terra)$/.test(name);
    return (canSkip ? ['none', 'low'] : ['low']).map((reasoningEffort) => ({ reasoningEffort, forceReasoning: true }));
  },
  plainDelta({ type, item_id: id, summary_index: index, delta: text }) {
    if (typeof id !== 'string') return undefined;
    if (type === 'response.output_text.delta') return { block: id, text };
    const isSummary = type === 'response.reasoning_summary_text.delta' && typeof index === 'number';
    return isSummary ? { block: `${id} ${index}`, text } : undefined;
  },
};

const google: Vendor = {
  protocol: 'google',
  optionKeys: ['google'],
  dialect: GEMINI_DIALECT,
  maxTools: 512,
  reasons: (name) => versionOf(name, 'gemini') >= 2.5 || /gemini-.*latest/.test(name),
  reasoningOptions(name, wanted): JsonObject[] {
    if (wanted) return [{ thinkingConfig: { includeThoughts: true } }];
    if (versionOf(name, 'gemini') !== 2.5) return [{ thinkingConfig: { thinkingLevel: 'low' } }];
    return [{ thinkingConfig: { thinkingBudget: name.includes('pro') ? 128 : 0 } }];
  },
  foreignCall: (name) => (/gemini-[12]\b/.test(name) ? undefined : { thoughtSignature: FOREIGN_CALL_SIGNATURE }),
  // Skipping events loses no usage. The last event has the totals, and its finish reason keeps it off the shortcut.
  plainDelta({ candidates, error }) {
    const candidate = onlyItem(candidates);
    const part =
      hasOnly(candidate, 'content', 'index') && isObject(candidate.content) && onlyItem(candidate.content.parts);
    if (error || !hasOnly(part, 'text', 'thought')) return undefined;
    return { block: part.thought === true ? 'thought' : 'text', text: part.text };
  },
};

const unknown: Vendor = {
  protocol: 'ai-sdk',
  optionKeys: [],
  dialect: anthropic.dialect,
  maxTools: 128,
  reasons: () => true,
};

const CACHE_POINT = { cachePoint: { type: 'default' } };

/** Bedrock's Converse API, for any model but Claude. Nova takes no cache point after a tool's result. */
const bedrock: Vendor = {
  ...unknown,
  protocol: 'bedrock',
  optionKeys: ['bedrock', 'amazonBedrock'],
  cacheMarks: (name) => (name.includes('amazon.nova') ? { instructions: CACHE_POINT } : {}),
};

/** Converse hands Claude's own fields on to it. The package's `reasoningConfig` knows only some of them. */
function asConverseOptions({ thinking, effort }: ClaudeReasoning): JsonObject {
  if (!thinking) return { additionalModelRequestFields: { output_config: { effort } } } as JsonObject;
  const { budgetTokens: budget_tokens, blockBinding, ...rest } = thinking;
  const block_binding = blockBinding && { prefix_mismatch_behavior: blockBinding.prefixMismatchBehavior };
  const anthropic_beta = blockBinding && ['thinking-binding-controls-2026-08-01'];
  const fields = { thinking: { ...rest, budget_tokens, block_binding }, anthropic_beta };
  return { additionalModelRequestFields: fields } as JsonObject;
}

const claudeOnBedrock: Vendor = {
  ...bedrock,
  maxTools: anthropic.maxTools,
  sendsNoReasoningWhenOff: true,
  cacheMarks: (name) => (versionOf(name, 'claude') >= 3.7 ? { instructions: CACHE_POINT, history: CACHE_POINT } : {}),
  reasons: anthropic.reasons,
  reasoningOptions: (name, wanted) => claudeReasoning(name, wanted).map(asConverseOptions),
  async outputLimit(name, { reasoningConfig }) {
    const { getModelCapabilities } = await import('@ai-sdk/anthropic/internal');
    // The package adds a budget that is given in this way to the limit.
    const budget = isObject(reasoningConfig) ? Number(reasoningConfig.budgetTokens ?? 0) : 0;
    return Math.max(1, getModelCapabilities(name).maxOutputTokens - budget);
  },
};

const azure: Vendor = { ...openai, optionKeys: ['openai', 'azure'] };
const azureChat: Vendor = { ...unknown, optionKeys: azure.optionKeys, options: () => ({ store: false }) };
const geminiOnVertex: Vendor = { ...google, optionKeys: ['google', 'vertex', 'googleVertex'] };
const claudeOnVertex: Vendor = { ...anthropic, optionKeys: ['anthropic', 'vertex'] };

/** The vendor of an AI SDK model, from its name and a provider such as `vertex.anthropic.messages`. */
export function vendorOf(provider: string, name: string): Vendor {
  if (provider.includes('anthropic')) return /vertex/i.test(provider) ? claudeOnVertex : anthropic;
  if (provider.startsWith('google.')) return provider.includes('vertex') ? geminiOnVertex : google;
  if (provider === 'amazon-bedrock') return isClaude(name) ? claudeOnBedrock : bedrock;
  if (provider === 'azure.responses') return azure;
  if (provider === 'azure.chat') return azureChat;
  return provider === 'openai.responses' || provider === 'bedrock-mantle.responses' ? openai : unknown;
}
