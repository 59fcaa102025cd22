/// <reference lib="es2024.string" />
import { sha256 } from '../util/json.ts';
import type { AnsweredCall, CallPart, ModelImage, ModelMessage, ReasoningPart, TextPart } from './model.ts';
import type { OfferedTool } from './offer.ts';

export type AssistantPart = TextPart | ReasoningPart | AnsweredCall;

/** A message that every provider accepts: it is not empty, and its role repeats only after calls. */
export type WireMessage =
  { role: 'user'; texts: string[]; images: ModelImage[] } | { role: 'assistant'; parts: AssistantPart[] };

interface Reader {
  /** The model that gets its own reasoning, signatures and call ids back. Without one, all history is foreign. */
  modelId: string | undefined;
  /** Which of that model's own call ids its provider takes back. */
  soundCallId: RegExp;
  tools: OfferedTool<unknown>[];
}

/** Rebuilds stored history for one model. What is stored stays as it is. */
export function historyFor(messages: readonly ModelMessage[], reader: Reader): WireMessage[] {
  const history: WireMessage[] = [];
  const callIds = new Set<string>();
  let followsCalls = false;
  for (const message of messages) {
    const last = history.at(-1);
    if (message.role === 'user') {
      const texts = message.parts.filter(isSpoken).map((part) => part.text.toWellFormed());
      const images = [...(message.images ?? [])];
      if (last?.role === 'user') {
        last.texts.push(...texts);
        last.images.push(...images);
      } else history.push({ role: 'user', texts, images });
      continue;
    }
    const isOwn = reader.modelId !== undefined && message.model === reader.modelId;
    const parts = sendable(message.parts, isOwn).map((part) =>
      part.type === 'call' ? wireCall(part, reader, callIds) : part,
    );
    if (parts.length === 0) continue;
    if (last?.role === 'assistant' && !followsCalls) last.parts = joinAnswers(last.parts, parts);
    else history.push({ role: 'assistant', parts });
    followsCalls = parts.some((part) => part.type === 'call');
  }
  for (const message of history) {
    if (message.role === 'user' && message.texts.length === 0) message.texts.push('(empty message)');
  }
  return history;
}

/** Whether a part says or does something, as reasoning and blank text do not. */
export function isSpoken(part: TextPart | ReasoningPart | CallPart): boolean {
  return part.type === 'call' || (part.type === 'text' && part.text.trim() !== '');
}

/** Reasoning goes back only to its maker, only if it was finished, and only with the output that it led to. */
function sendable(parts: AssistantPart[], isOwn: boolean): AssistantPart[] {
  return parts.slice(0, parts.findLastIndex(isSpoken) + 1).flatMap((part): AssistantPart[] => {
    if (part.type === 'reasoning') return isOwn && part.providerData ? [part] : [];
    if (!isSpoken(part)) return [];
    const providerData = isOwn ? part.providerData : undefined;
    // Half of a surrogate pair, as a stopped answer may end in, makes some providers refuse the whole request.
    return [
      part.type === 'text' ? { ...part, text: part.text.toWellFormed(), providerData } : { ...part, providerData },
    ];
  });
}

/** Claude wants a message that holds reasoning to start with it. */
function joinAnswers(earlier: AssistantPart[], later: AssistantPart[]): AssistantPart[] {
  const start = later.findIndex(isSpoken);
  if (start > 0) return [...later.slice(0, start), ...sendable(earlier, false), ...later.slice(start)];
  earlier.push(...later);
  return earlier;
}

function wireCall(call: AnsweredCall, reader: Reader, taken: Set<string>): AnsweredCall {
  const own = call.providerData?.callId;
  let id = typeof own === 'string' && reader.soundCallId.test(own) ? own : portableId(call.id);
  while (taken.has(id)) id = portableId(call.id + id);
  taken.add(id);
  const result = { text: call.result.text.toWellFormed() || '(no output)', isError: call.result.isError };
  const input = reader.tools.find((tool) => tool.name === call.name)?.toModel(call.input) ?? call.input;
  return { ...call, id, name: portableName(call.name), input, result };
}

/** Nine letters or digits: what Mistral demands, and everyone else accepts. */
function portableId(seed: string): string {
  return sha256(seed).replace(/[-_]/g, '').slice(0, 9);
}

/** A model may have called a tool by a name that providers refuse to read back. */
function portableName(name: string): string {
  return name
    .replace(/[^\w-]/g, '_')
    .replace(/^(?![A-Za-z_])/, '_')
    .slice(0, 64);
}

/** A result for the wires that have no flag for a failure. */
export function resultText({ result }: AnsweredCall): string {
  return result.isError && !result.text.startsWith('Error') ? `Error: ${result.text}` : result.text;
}

/** Gemini takes this in place of a signature on a call that another model made. */
export const FOREIGN_CALL_SIGNATURE = 'skip_thought_signature_validator';
