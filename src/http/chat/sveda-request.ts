import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Limits } from '../../config/limits.ts';
import { localeSchema, timezoneSchema } from '../../identity/locale.ts';
import { isObject, type Json, type JsonObject } from '../../json.ts';
import type { PlainMessage, TurnRequest } from '../../turn/request.ts';
import { emptyListAsObject, identifier, orAbsent } from '../../validation.ts';

const MAX_MESSAGES = 10_000;
const MAX_DECISIONS = 1000;

export const chatIdSchema = identifier(512);

/** The body was parsed from JSON, so there is nothing to check. */
const json = z.custom<Json>();
const jsonObject = z.preprocess(emptyListAsObject, z.custom<JsonObject>(isObject, 'must be an object'));
const part = z.custom<JsonObject>(isObject, 'must be an object');

const messageSchema = z.object({
  id: orAbsent(z.union([z.string(), z.number().transform(String)]).pipe(identifier(512))),
  role: z.enum(['user', 'assistant', 'tool', 'system']),
  content: z.union([z.string(), z.array(part)], 'must be text or a list of parts').nullish(),
  parts: z.array(part).nullish(),
  reasoning: z.string().nullish(),
  tool_calls: z.array(json).nullish(),
  tool_call_id: z.string().nullish(),
  toolCallId: z.string().nullish(),
});

type Message = z.output<typeof messageSchema>;

export function turnBodySchema(limits: Limits) {
  return z.object({
    chatId: orAbsent(chatIdSchema),
    messages: z.array(messageSchema).max(MAX_MESSAGES).nullish(),
    prompt: z.string().nullish(),
    context: json.optional(),
    clientTools: z
      .array(
        z.object({
          name: z.string(),
          description: orAbsent(z.string()),
          parameters: orAbsent(jsonObject),
          readOnly: orAbsent(z.boolean()),
          // Anything but a plain "no" asks, so that a slip in the spelling cannot switch a confirmation off.
          confirmation: json.optional().transform((value) => Boolean(value) && value !== 'none'),
        }),
      )
      .max(limits.clientTools)
      .nullish(),
    toolDecisions: z
      .array(z.object({ toolCallId: z.string(), decision: z.string() }))
      .max(MAX_DECISIONS)
      .nullish(),
    model: orAbsent(z.string()),
    options: orAbsent(jsonObject),
    resumable: z.boolean().nullish(),
    timezone: orAbsent(timezoneSchema),
    locale: orAbsent(localeSchema),
  });
}

export type TurnBody = z.output<ReturnType<typeof turnBodySchema>>;

function partsOf({ content, parts }: Message): JsonObject[] {
  return parts ?? (Array.isArray(content) ? content : []);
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

export function toTurnRequest(body: TurnBody, acceptLanguage: string | undefined): TurnRequest {
  const all = (body.messages ?? []).filter(({ role }) => role !== 'system');
  const messages = all.slice(0, all.findLastIndex((message) => !isPlaceholder(message)) + 1);
  const last = messages.at(-1);
  const fromLast = last?.role === 'user';
  const text = fromLast ? textOf(last) : last?.role !== 'tool' && body.prompt?.trim();
  const decisions = decisionsOf(body);
  return {
    chatId: body.chatId ?? `chat_${randomUUID()}`,
    channel: 'chat',
    // Browsers send the transcript along with decisions, and it holds nothing new.
    message: text && decisions.size === 0 ? { id: fromLast ? last.id : undefined, text } : undefined,
    earlier: (fromLast ? messages.slice(0, -1) : messages).flatMap(plain),
    decisions,
    pageResults: new Map(messages.flatMap(resultsOf)),
    pageTools: body.clientTools ?? undefined,
    pageContext: body.context,
    model: body.model,
    thinking: body.options?.thinking !== false,
    timezone: body.timezone,
    locale: body.locale,
    browserLocale: /^[a-z]{2,3}(-[a-z0-9]{2,8}){0,3}(?=$|[,; ])/i.exec(acceptLanguage ?? '')?.[0],
  };
}
