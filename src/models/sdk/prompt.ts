import type { LanguageModelV3FilePart, LanguageModelV3Message, LanguageModelV3ToolResultPart } from '@ai-sdk/provider';
import { type AssistantPart, resultText, type WireMessage } from '../history.ts';
import type { AnsweredCall, ModelImage } from '../model.ts';
import type { ProviderOptions } from './reply.ts';
import { keyedFor, type Vendor } from './vendors.ts';

type SdkPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number];

interface PromptTarget {
  vendor: Vendor;
  name: string;
  specificationVersion: string;
  marksCache: boolean;
}

export function encodePrompt(instructions: string, history: WireMessage[], target: PromptTarget) {
  const { vendor, name } = target;
  const prompt: LanguageModelV3Message[] = [];
  const marks = target.marksCache ? vendor.cacheMarks?.(name) : undefined;
  if (instructions)
    prompt.push({ role: 'system', content: instructions, providerOptions: keyedFor(vendor, marks?.instructions) });
  for (const message of history) {
    if (message.role === 'user') {
      const images = message.images.map((image) => encodeImage(image, target));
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
    if (message && marks?.history) message.providerOptions = keyedFor(vendor, marks.history);
  }
  return prompt;
}

/** From version 4 of the specification, a file's data says of which kind it is. */
function encodeImage({ mediaType, data }: ModelImage, { specificationVersion }: PromptTarget) {
  const isTagged = specificationVersion === 'v4';
  return { type: 'file', mediaType, data: isTagged ? { type: 'data', data } : data } as LanguageModelV3FilePart;
}

function encodePart(part: AssistantPart, vendor: Vendor, name: string): SdkPart {
  const providerOptions = part.providerData?.metadata as ProviderOptions | undefined;
  if (part.type !== 'call') return { type: part.type, text: part.text, providerOptions };
  return {
    type: 'tool-call',
    toolCallId: part.id,
    toolName: part.name,
    input: part.input,
    providerOptions: providerOptions ?? keyedFor(vendor, vendor.foreignCall?.(name)),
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
