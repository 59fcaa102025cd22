import type { LanguageModelV3Message, LanguageModelV3ToolResultPart } from '@ai-sdk/provider';
import { type AssistantPart, resultText, type WireMessage } from '../history.ts';
import type { AnsweredCall } from '../model.ts';
import type { ProviderOptions } from './reply.ts';
import type { Vendor } from './vendors.ts';

type SdkPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number];

export function encodePrompt(instructions: string, history: WireMessage[], vendor: Vendor, name: string) {
  const prompt: LanguageModelV3Message[] = [];
  const marks = vendor.cacheMarks?.(name);
  if (instructions) prompt.push({ role: 'system', content: instructions, providerOptions: marks?.instructions });
  for (const message of history) {
    if (message.role === 'user') {
      const images = message.images.map((image) => ({ type: 'file' as const, ...image }));
      prompt.push({
        role: 'user',
        content: [...images, ...message.texts.map((text) => ({ type: 'text' as const, text }))],
      });
      continue;
    }
    prompt.push({ role: 'assistant', content: message.parts.map((part) => encodePart(part, vendor, name)) });
    const calls = message.parts.filter((part) => part.type === 'call');
    if (calls.length > 0) prompt.push({ role: 'tool', content: calls.map((call) => encodeResult(call, vendor)) });
  }
  // Mark the end of this prompt, which starts the chat's next request. Also mark where the previous request ended,
  // since Claude looks only 20 blocks back from a cache mark.
  const lastRequestEnd = prompt[prompt.findLastIndex(({ role }) => role === 'assistant') - 1];
  for (const message of [lastRequestEnd, prompt.at(-1)]) {
    if (message && marks?.history) message.providerOptions = marks.history;
  }
  return prompt;
}

function encodePart(part: AssistantPart, vendor: Vendor, name: string): SdkPart {
  const providerOptions = part.providerData?.metadata as ProviderOptions | undefined;
  if (part.type !== 'call') return { type: part.type, text: part.text, providerOptions };
  return {
    type: 'tool-call',
    toolCallId: part.id,
    toolName: part.name,
    input: part.input,
    providerOptions: providerOptions ?? vendor.foreignCall?.(name),
  };
}

function encodeResult(call: AnsweredCall, { flagsErrors }: Vendor): LanguageModelV3ToolResultPart {
  const { text, isError } = call.result;
  return {
    type: 'tool-result',
    toolCallId: call.id,
    toolName: call.name,
    output: isError && flagsErrors ? { type: 'error-text', value: text } : { type: 'text', value: resultText(call) },
  };
}
