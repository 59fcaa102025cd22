/// <reference lib="es2024.string" />
import { sha256 } from '../util/json.ts';
import type { AnsweredCall, CallPart, ModelImage, ModelMessage, ModelReply, ReasoningPart, TextPart } from './model.ts';
import type { OfferedTool } from './offer.ts';

export type AssistantPart = TextPart | ReasoningPart | AnsweredCall;

/** A message that every provider accepts. It is not empty, and a role repeats only after tool calls. */
export type WireMessage =
  { role: 'user'; texts: string[]; images: ModelImage[] } | { role: 'assistant'; parts: AssistantPart[] };

interface HistoryTarget {
  /** The model whose own reasoning, signatures and call ids are sent back. If undefined, none are sent. */
  modelId: string | undefined;
  /** The call ids that the provider accepts. Any other id is replaced. */
  validCallId: RegExp;
  tools: OfferedTool<unknown>[];
}

/** Rebuilds stored history for one model. What is stored stays as it is. */
export function historyFor(messages: readonly ModelMessage[], target: HistoryTarget): WireMessage[] {
  const history: WireMessage[] = [];
  const callIds = new Set<string>();
  let followsCalls = false;
  for (const message of messages) {
    const last = history.at(-1);
    if (message.role === 'user') {
      const texts = message.parts.filter(hasContent).map((part) => part.text.toWellFormed());
      const images = [...(message.images ?? [])];
      if (last?.role === 'user') {
        last.texts.push(...texts);
        last.images.push(...images);
      } else history.push({ role: 'user', texts, images });
      continue;
    }
    const isOwn = target.modelId !== undefined && message.model === target.modelId;
    const parts = sendableParts(message.parts, isOwn).map((part) =>
      part.type === 'call' ? wireCall(part, target, callIds) : part,
    );
    if (parts.length === 0) continue;
    if (last?.role === 'assistant' && !followsCalls) last.parts = mergeAssistantParts(last.parts, parts);
    else history.push({ role: 'assistant', parts });
    followsCalls = parts.some((part) => part.type === 'call');
  }
  for (const message of history) {
    if (message.role === 'user' && message.texts.length === 0) message.texts.push('(empty message)');
  }
  return history;
}

export function textOf({ parts }: Pick<ModelReply, 'parts'>): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/** True for a tool call or non-blank text, and false for reasoning. */
export function hasContent(part: TextPart | ReasoningPart | CallPart): boolean {
  return part.type === 'call' || (part.type === 'text' && part.text.trim() !== '');
}

/** Reasoning is sent back only to the model that wrote it, and only if it is complete and led to text or a call. */
function sendableParts(parts: AssistantPart[], isOwn: boolean): AssistantPart[] {
  return parts.slice(0, parts.findLastIndex(hasContent) + 1).flatMap((part): AssistantPart[] => {
    if (part.type === 'reasoning') return isOwn && part.providerData ? [part] : [];
    if (!hasContent(part)) return [];
    const providerData = isOwn ? part.providerData : undefined;
    // A stopped answer may end in half of a surrogate pair, for which some providers refuse the whole request.
    return [
      part.type === 'text' ? { ...part, text: part.text.toWellFormed(), providerData } : { ...part, providerData },
    ];
  });
}

/** Merges two assistant messages. Reasoning goes first, as Claude requires. */
function mergeAssistantParts(earlier: AssistantPart[], later: AssistantPart[]): AssistantPart[] {
  const start = later.findIndex(hasContent);
  if (start > 0) return [...later.slice(0, start), ...sendableParts(earlier, false), ...later.slice(start)];
  earlier.push(...later);
  return earlier;
}

function wireCall(call: AnsweredCall, target: HistoryTarget, taken: Set<string>): AnsweredCall {
  const own = call.providerData?.callId;
  let id = typeof own === 'string' && target.validCallId.test(own) ? own : portableId(call.id);
  while (taken.has(id)) id = portableId(call.id + id);
  taken.add(id);
  const result = { text: call.result.text.toWellFormed() || '(no output)', isError: call.result.isError };
  const input = target.tools.find((tool) => tool.name === call.name)?.toModel(call.input) ?? call.input;
  return { ...call, id, name: portableName(call.name), input, result };
}

/** Nine letters or digits: what Mistral demands, and everyone else accepts. */
function portableId(seed: string): string {
  return sha256(seed).replace(/[-_]/g, '').slice(0, 9);
}

/** A model may have called a tool by a name that providers refuse in the history. */
function portableName(name: string): string {
  return name
    .replace(/[^\w-]/g, '_')
    .replace(/^(?![A-Za-z_])/, '_')
    .slice(0, 64);
}

/** A call's result as text, with an error prefix for the APIs that have no error flag. */
export function resultText({ result }: AnsweredCall): string {
  return result.isError && !result.text.startsWith('Error') ? `Error: ${result.text}` : result.text;
}

/** Gemini takes this in place of a signature on a call that another model made. */
export const FOREIGN_CALL_SIGNATURE = 'skip_thought_signature_validator';
