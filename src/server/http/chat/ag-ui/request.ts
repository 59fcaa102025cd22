import { z } from 'zod';
import type { Limits } from '../../../../infra/limits.ts';
import { isObject, type Json } from '../../../../util/json.ts';
import { orAbsent } from '../../../../util/validation.ts';
import type { SentFile } from '../attachments.ts';
import {
  type ChatRequest,
  chatIdSchema,
  json,
  MAX_DECISIONS,
  MAX_MESSAGES,
  messageIdSchema,
  pageToolConduct,
  pageToolDefinition,
  turnOptions,
} from '../request.ts';
import { pageFailure, readInput, textOf } from '../transcript.ts';

/** Where a message has a file's bytes. */
export const FILE_PATH = 'content.*.source.value';

const sourceSchema = z.object({ type: z.string(), value: z.string(), mimeType: z.string().optional() });

function fileOf({ type, value, mimeType }: z.output<typeof sourceSchema>, metadata: Json | undefined): SentFile {
  const name = isObject(metadata) && typeof metadata.filename === 'string' ? metadata.filename : undefined;
  if (type === 'file') return { name, id: value };
  return { name, mediaType: mimeType, url: type === 'data' ? `data:${mimeType};base64,${value}` : value };
}

const partsSchema = z.array(
  z.object({
    type: z.string(),
    text: z.string().optional(),
    source: sourceSchema.optional(),
    metadata: json.optional(),
  }),
);

/** The protocol forbids failing a run for a part that cannot be used. */
function partOf({ type, text, source, metadata }: z.output<typeof partsSchema>[number]) {
  return {
    type,
    text,
    file: type === 'text' ? undefined : { ...(source && fileOf(source, metadata)), skippable: true },
  };
}

const ROLES: readonly unknown[] = ['developer', 'system', 'user', 'assistant', 'tool', 'reasoning'];

/** Activity is for display, and a role from a later version must not fail the run. */
function withoutOtherRoles(messages: unknown): unknown {
  const isOther = (message: unknown) =>
    isObject(message) && typeof message.role === 'string' && !ROLES.includes(message.role);
  return Array.isArray(messages) ? messages.filter((message) => !isOther(message)) : messages;
}

/** A call's name and arguments are never read: the stored call has them. */
const messageSchema = z
  .object({
    id: messageIdSchema,
    role: z.string(),
    content: z.union([z.string(), partsSchema], 'must be text or a list of parts').nullish(),
    toolCalls: z.array(z.object({ id: z.string() })).nullish(),
    toolCallId: z.string().nullish(),
    error: z.string().nullish(),
    metadata: z.object({ status: json.optional() }).nullish(),
  })
  .transform(({ content, ...message }) => ({
    ...message,
    parts: (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? [])).map(partOf),
  }));

type Message = z.output<typeof messageSchema>;

/** Strict, so that edited arguments are refused. Otherwise the stored arguments would run in their place. */
const payloadSchema = z.union(
  [z.strictObject({ decision: z.string() }), z.strictObject({ approved: z.boolean() })],
  'must be {"decision": one of the choices} or {"approved": true or false}, and nothing more',
);

const resumeSchema = z.discriminatedUnion('status', [
  z.object({ interruptId: z.string(), status: z.literal('resolved'), payload: payloadSchema }),
  z.object({ interruptId: z.string(), status: z.literal('cancelled') }),
]);

export function bodySchema(limits: Limits) {
  const tool = z.object({ ...pageToolDefinition, metadata: z.object(pageToolConduct).nullish() });
  const options = z.object({ ...turnOptions, thinking: orAbsent(z.boolean()) });
  return z.object({
    threadId: chatIdSchema,
    runId: chatIdSchema,
    messages: z.preprocess(withoutOtherRoles, z.array(messageSchema).max(MAX_MESSAGES)),
    tools: z.array(tool).max(limits.clientTools).nullish(),
    context: z.array(json).nullish(),
    // It may be any JSON value, and only an object can hold options.
    forwardedProps: z.preprocess((props) => (isObject(props) ? props : {}), options),
    resume: z.array(resumeSchema).max(MAX_DECISIONS).nullish(),
  });
}

export type RunInput = z.output<ReturnType<typeof bodySchema>>;

function decisionOf(entry: z.output<typeof resumeSchema>): string {
  if (entry.status === 'cancelled') return 'deny';
  const { payload } = entry;
  if ('decision' in payload) return payload.decision;
  return payload.approved ? 'approve' : 'deny';
}

function resultOf(message: Message): [string, Json][] {
  const { role, toolCallId, error, metadata } = message;
  if (role !== 'tool' || !toolCallId) return [];
  const text = textOf(message);
  const failed = error || metadata?.status === 'unknown' || metadata?.status === 'not_run';
  return [[toolCallId, failed ? pageFailure(error || text, metadata?.status) : text]];
}

export function readRequest({ threadId, messages, tools, context, forwardedProps, resume }: RunInput): ChatRequest {
  const input = readInput(messages);
  // A client must answer open interrupts to send a new message. The message closes their cards, so the answers are ignored.
  const answers = input.message ? [] : (resume ?? []);
  return {
    ...forwardedProps,
    ...input,
    chatId: threadId,
    // The first decision on a call stands.
    decisions: new Map(answers.toReversed().map((entry) => [entry.interruptId, decisionOf(entry)])),
    pageResults: new Map(messages.flatMap(resultOf)),
    pageTools: tools?.map(({ metadata, ...tool }) => ({ ...tool, ...metadata })),
    pageContext: context?.length ? context : undefined,
  };
}
