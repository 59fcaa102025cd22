import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { PlainMessage } from '../../../../agent/turn/request.ts';
import { fileName } from '../../../../files/attachment.ts';
import type { Limits } from '../../../../infra/limits.ts';
import { TurnpikeError } from '../../../../util/errors.ts';
import { isObject, type Json, type JsonObject } from '../../../../util/json.ts';
import { orAbsent, parseOrRefuse } from '../../../../util/validation.ts';
import { hasContent } from '../attachments.ts';
import {
  type ChatRequest,
  chatIdSchema,
  json,
  jsonObject,
  MAX_DECISIONS,
  MAX_MESSAGES,
  messageIdSchema,
  pageToolsSchema,
  turnOptions,
} from '../request.ts';

const part = z.custom<JsonObject>(isObject, 'must be an object');

const fileSchema = z.object({
  name: orAbsent(z.string()),
  mediaType: orAbsent(z.string()),
  text: orAbsent(z.string()),
  truncated: orAbsent(z.boolean()),
  url: orAbsent(z.string()),
  id: orAbsent(z.string()),
});

const messageSchema = z.object({
  id: messageIdSchema,
  role: z.enum(['user', 'assistant', 'tool', 'system']),
  content: z.union([z.string(), z.array(part)], 'must be text or a list of parts').nullish(),
  parts: z.array(part).nullish(),
  reasoning: z.string().nullish(),
  tool_calls: z.array(json).nullish(),
  tool_call_id: z.string().nullish(),
  toolCallId: z.string().nullish(),
});

const appPageSchema = z.object({
  installationId: z.string(),
  url: z.string().max(16_384),
  tools: z.array(json).max(256),
});

type Message = z.output<typeof messageSchema>;

export function turnBodySchema(limits: Limits) {
  return z.object({
    chatId: orAbsent(chatIdSchema),
    messages: z.array(messageSchema).max(MAX_MESSAGES).nullish(),
    prompt: z.string().nullish(),
    context: json.optional(),
    clientTools: pageToolsSchema(limits),
    appPages: z.array(appPageSchema).max(limits.clientTools).nullish(),
    toolDecisions: z
      .array(z.object({ toolCallId: z.string(), decision: z.string() }))
      .max(MAX_DECISIONS)
      .nullish(),
    questions: orAbsent(z.boolean()),
    options: orAbsent(jsonObject),
    ...turnOptions,
  });
}

type TurnBody = z.output<ReturnType<typeof turnBodySchema>>;

function partsOf({ content, parts }: Message): JsonObject[] {
  if (parts?.length) return parts;
  return Array.isArray(content) ? content : [];
}

function textOf(message: Message): string {
  const content = typeof message.content === 'string' ? message.content.trim() : '';
  const texts = partsOf(message).flatMap(({ type, text }) => (type === 'text' && typeof text === 'string' ? text : []));
  return content || texts.join('\n').trim();
}

/** Browsers append an empty answer, to be filled in, before they send. */
function isPlaceholder(message: Message): boolean {
  const saysMore = partsOf(message).some(
    ({ type, text }) => type !== 'text' && (type !== 'reasoning' || Boolean(text)),
  );
  return (
    message.role === 'assistant' && !textOf(message) && !message.reasoning && !message.tool_calls?.length && !saysMore
  );
}

function resultsOf(message: Message): [string, Json][] {
  const results = partsOf(message).flatMap(({ type, toolCallId, output }): [string, Json][] =>
    type === 'tool-result' && typeof toolCallId === 'string' ? [[toolCallId, output ?? null]] : [],
  );
  const id = message.role === 'tool' && (message.tool_call_id ?? message.toolCallId);
  return results.length === 0 && id ? [[id, textOf(message)]] : results;
}

function plain(message: Message): PlainMessage[] {
  const { id, role } = message;
  const text = textOf(message);
  return text && (role === 'user' || role === 'assistant') ? [{ id, role, text }] : [];
}

/** A file part without content is only for display, as from a client that has pasted the file's text into the message. */
function filesOf(message: Message) {
  const parts = partsOf(message).flatMap((part) => (part.type === 'file' ? parseOrRefuse(fileSchema, part) : []));
  const files = parts.filter(hasContent);
  if (parts.length > 0 && files.length === 0 && !textOf(message)) {
    const advice = 'Give it the "text" of a document or a data: "url"; no other URL is fetched.';
    throw new TurnpikeError('invalid_request', `The message has only a "file" part without content. ${advice}`);
  }
  return { files, pastedFiles: parts.flatMap((file) => (hasContent(file) ? [] : fileName(file.name))) };
}

/** The first decision on a call stands. */
function decisionsOf(body: TurnBody): Map<string, string> {
  const spell = (decision: string) =>
    decision
      .trim()
      .toLowerCase()
      .replace(/^approve_batch$/, 'approve');
  return new Map(
    (body.toolDecisions ?? []).toReversed().map(({ toolCallId, decision }) => [toolCallId, spell(decision)]),
  );
}

export function readRequest(body: TurnBody): ChatRequest {
  const all = (body.messages ?? []).filter(({ role }) => role !== 'system');
  const messages = all.slice(0, all.findLastIndex((message) => !isPlaceholder(message)) + 1);
  const last = messages.at(-1);
  const fromLast = last?.role === 'user';
  const text = fromLast ? textOf(last) : last?.role !== 'tool' && body.prompt?.trim();
  const decisions = decisionsOf(body);
  const { files, pastedFiles } = fromLast ? filesOf(last) : { files: [], pastedFiles: [] };
  const isNew = (text || files.length > 0) && decisions.size === 0;
  return {
    chatId: body.chatId ?? `chat_${randomUUID()}`,
    // Browsers send the transcript along with decisions, and it holds nothing new.
    message: isNew ? { id: fromLast ? last.id : undefined, text: text || '', pastedFiles } : undefined,
    files,
    earlier: (fromLast ? messages.slice(0, -1) : messages).flatMap(plain),
    decisions,
    pageResults: new Map(messages.flatMap(resultsOf)),
    pageTools: body.clientTools,
    appPages: body.appPages ?? undefined,
    pageContext: body.context,
    model: body.model,
    thinking: body.options?.thinking !== false,
    timezone: body.timezone,
    locale: body.locale,
    resumable: body.resumable,
  };
}
