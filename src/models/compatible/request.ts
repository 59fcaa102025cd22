import { randomUUID } from 'node:crypto';
import type { Json, JsonObject } from '../../util/json.ts';
import { type AssistantPart, FOREIGN_CALL_SIGNATURE, historyFor, resultText } from '../history.ts';
import type { AnsweredCall, ModelImage, ModelRequest } from '../model.ts';
import type { OfferedTool } from '../offer.ts';
import type { HostedSetting } from '../settings.ts';
import type { Quirk } from './quirks.ts';

const VALID_CALL_ID = /^[!-~]{1,128}$/;

interface Step {
  modelId: string;
  setting: HostedSetting;
  request: ModelRequest;
  tools: OfferedTool<Buffer>[];
  quirks: readonly Quirk[];
}

/** A tool's bytes in the request, with the comma that precedes it. */
export function encodeTool(name: string, description: string, parameters: JsonObject): Buffer {
  const json = `,${JSON.stringify({ type: 'function', function: { name, description, parameters } })}`;
  // A slice of Node's shared pool would keep the whole pool alive for as long as the tool is cached.
  return Buffer.alloc(Buffer.byteLength(json), json);
}

const TOOLS_END = Buffer.from(']}');

/** Stands for an image's base64 in the JSON, since `JSON.stringify` would stall the event loop on megabytes of it. */
const IMAGE_MARK = randomUUID();

/** A tool's image is stored as the tool sent it, so it may hold more than base64. */
const bytesInJson = (data = '') =>
  /[^\w+/=]/.test(data) ? Buffer.from(JSON.stringify(data).slice(1, -1)) : Buffer.from(data, 'latin1');

const withImages = (json: string, images: ModelImage[]) =>
  json.split(IMAGE_MARK).flatMap((text, at) => [Buffer.from(text), bytesInJson(images[at]?.data)]);

export function encodeRequest(step: Step): Buffer {
  const { setting, request, tools, quirks } = step;
  const body: Record<string, Json | undefined> = { model: setting.name, stream: true };
  if (!quirks.includes('no_stream_options')) body.stream_options = { include_usage: true };
  if (!quirks.includes('no_output_cap')) {
    body[quirks.includes('max_completion_tokens') ? 'max_completion_tokens' : 'max_tokens'] = setting.maxOutputTokens;
  }
  // Chat Completions has no standard switch for reasoning. DeepSeek, which reasons by default, has this one.
  if (!request.thinking && /deepseek/i.test(setting.name) && !quirks.includes('no_thinking_switch')) {
    body.thinking = { type: 'disabled' };
  }
  Object.assign(body, setting.providerOptions.compatible);
  if (tools.length > 0 && quirks.includes('no_reasoning_with_tools')) body.reasoning_effort = 'none';
  const images: ModelImage[] = [];
  const messages = encodeMessages(step, images);
  if (!quirks.includes('no_cache_marks')) markForCache(messages);
  const json = JSON.stringify({ ...body, messages });
  if (tools.length === 0) return Buffer.concat(withImages(json, images));
  const encoded = tools.map((tool, index) => (index === 0 ? tool.encoded.subarray(1) : tool.encoded));
  return Buffer.concat([...withImages(`${json.slice(0, -1)},"tools":[`, images), ...encoded, TOOLS_END]);
}

/** Adds the images that it marks to `images`, in order. */
function encodeMessages({ modelId, request, tools, quirks }: Step, images: ModelImage[]): JsonObject[] {
  const ownId = quirks.includes('stale_history') ? undefined : modelId;
  const history = historyFor(request.messages, { modelId: ownId, validCallId: VALID_CALL_ID, tools });
  const messages: JsonObject[] = [];
  if (request.instructions) {
    const [first] = history;
    if (quirks.includes('no_system_role') && first?.role === 'user') first.texts.unshift(request.instructions);
    else messages.push({ role: 'system', content: request.instructions });
  }
  for (const message of history) {
    if (message.role === 'user') {
      images.push(...message.images);
      if (messages.at(-1)?.role === 'tool' && quirks.includes('no_user_after_tool')) {
        messages.push({ role: 'assistant', content: '(no answer)' });
      }
      messages.push({ role: 'user', content: encodeContent(message.texts.join('\n\n'), message.images) });
      continue;
    }
    const calls = message.parts.filter((part) => part.type === 'call');
    messages.push(encodeAssistant(message.parts, calls, quirks));
    for (const call of calls) messages.push({ role: 'tool', tool_call_id: call.id, content: resultText(call) });
  }
  return messages;
}

/** Marks the instructions, and the ends of this request and the last, as Anthropic's own route does. */
function markForCache(messages: JsonObject[]): void {
  const instructions = messages.find(({ role }) => role === 'system');
  const lastRequestEnd = messages[messages.findLastIndex(({ role }) => role === 'assistant') - 1];
  for (const message of [instructions, lastRequestEnd, messages.at(-1)]) {
    if (!message) continue;
    const { content } = message;
    const parts = typeof content === 'string' ? [{ type: 'text', text: content }] : (content as JsonObject[]);
    message.content = parts.with(-1, { ...parts.at(-1), cache_control: { type: 'ephemeral' } });
  }
}

/** Plain text goes as a string, since some servers accept a list of parts only if it has an image. */
function encodeContent(text: string, images: ModelImage[]): Json {
  if (images.length === 0) return text;
  const urls = images.map(({ mediaType }) => `data:${mediaType};base64,${IMAGE_MARK}`);
  return [...urls.map((url) => ({ type: 'image_url', image_url: { url } })), { type: 'text', text }];
}

function encodeAssistant(parts: AssistantPart[], calls: AnsweredCall[], quirks: readonly Quirk[]): JsonObject {
  const text = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
  const message: JsonObject = { role: 'assistant', content: text || (quirks.includes('null_content') ? null : '') };
  if (quirks.includes('reasoning_on_every_call')) message.reasoning_content = '';
  const reasoning = quirks.includes('no_reasoning_back') ? undefined : parts.find((part) => part.type === 'reasoning');
  if (reasoning?.providerData) {
    const { field, details, extraContent } = reasoning.providerData;
    if (typeof field === 'string') message[field] = reasoning.text;
    if (details) message.reasoning_details = details;
    if (extraContent) message.extra_content = extraContent;
  }
  if (calls.length > 0) message.tool_calls = calls.map((call) => encodeCall(call, quirks));
  return message;
}

function encodeCall({ id, name, input, providerData }: AnsweredCall, quirks: readonly Quirk[]): JsonObject {
  const call: JsonObject = { id, type: 'function', function: { name, arguments: JSON.stringify(input) } };
  if (providerData?.extraContent) call.extra_content = providerData.extraContent;
  else if (quirks.includes('signature_on_every_call'))
    call.extra_content = { google: { thought_signature: FOREIGN_CALL_SIGNATURE } };
  return call;
}
