import { z } from 'zod';
import type { Limits } from '../../../../infra/limits.ts';
import { isObject, type Json } from '../../../../util/json.ts';
import { orAbsent } from '../../../../util/validation.ts';
import {
  type ChatRequest,
  chatIdSchema,
  json,
  MAX_MESSAGES,
  messageIdSchema,
  pageToolsSchema,
  turnOptions,
} from '../request.ts';
import { pageFailure, readInput } from '../transcript.ts';
import { STORED_FILE } from './messages.ts';

/** Where a message has a file's bytes. */
export const FILE_PATH = 'parts.*.url';

/** A tool part's name and arguments are never read: the stored call has them. */
const partSchema = z.object({
  type: z.string(),
  text: z.string().optional(),
  url: z.string().optional(),
  filename: z.string().nullish(),
  mediaType: z.string().optional(),
  toolCallId: z.string().optional(),
  state: z.string().optional(),
  providerExecuted: z.boolean().optional(),
  output: json.optional(),
  errorText: z.string().optional(),
  resultProviderMetadata: z.object({ turnpike: z.object({ status: z.string() }).optional() }).optional(),
  approval: z.object({ id: z.string(), approved: z.boolean().optional(), reason: z.string().nullish() }).optional(),
});

export type SentPart = z.output<typeof partSchema>;

const messageSchema = z.object({
  id: messageIdSchema,
  role: z.enum(['system', 'user', 'assistant']),
  parts: z.array(partSchema),
});

/** assistant-ui sends the page's tools by name. A `tools` of any other shape is the page's own business. */
function listOfTools(tools: unknown): unknown {
  if (!isObject(tools)) return undefined;
  return Object.entries(tools).flatMap(([name, tool]) => (isObject(tool) ? { ...tool, name } : []));
}

export function bodySchema(limits: Limits) {
  return z
    .object({
      id: chatIdSchema,
      messages: z.array(messageSchema).max(MAX_MESSAGES),
      trigger: orAbsent(z.string()),
      messageId: messageIdSchema,
      context: json.optional(),
      clientTools: pageToolsSchema(limits),
      tools: z.preprocess(listOfTools, pageToolsSchema(limits)).optional(),
      thinking: orAbsent(z.boolean()),
      ...turnOptions,
    })
    .transform(({ clientTools, tools = [], ...body }) => {
      // Only `clientTools` can mark an assistant-ui tool as read-only or as one that asks, so its entries add to them.
      const named = new Set(clientTools?.map(({ name }) => name));
      const completed = clientTools?.map((tool) => {
        const { description, parameters } = tools.find(({ name }) => name === tool.name) ?? {};
        return { ...tool, description: tool.description ?? description, parameters: tool.parameters ?? parameters };
      });
      const others = tools.filter(({ name }) => !named.has(name));
      return { ...body, clientTools: others.length > 0 ? [...(completed ?? []), ...others] : completed };
    })
    .refine(({ clientTools = [] }) => clientTools.length <= limits.clientTools, {
      path: ['tools'],
      error: `must have at most ${limits.clientTools} tools, with those in clientTools`,
    });
}

type Body = z.output<ReturnType<typeof bodySchema>>;

/** The parts of the message that the client will write the stream into, unless it begins a new one. */
export function continuedParts({ messages, messageId, trigger }: Body): SentPart[] | undefined {
  if (trigger === 'regenerate-message') return undefined;
  const message = messages.find(({ id }) => messageId !== undefined && id === messageId) ?? messages.at(-1);
  return message?.role === 'assistant' ? message.parts : undefined;
}

function decisionOf({ state, approval }: SentPart): [string, string][] {
  if (state !== 'approval-responded' || !approval) return [];
  const { id, approved, reason } = approval;
  if (!approved) return [[id, 'deny']];
  return [
    [id, ['always_allow', 'approve_for_chat', 'approve_for_task'].find((grant) => grant === reason) ?? 'approve'],
  ];
}

function resultOf({ toolCallId, state, output, errorText, resultProviderMetadata }: SentPart): [string, Json][] {
  if (toolCallId === undefined) return [];
  if (state === 'output-available') return [[toolCallId, output ?? null]];
  if (state !== 'output-error') return [];
  return [[toolCallId, pageFailure(errorText ?? 'The tool failed.', resultProviderMetadata?.turnpike?.status)]];
}

function withFile(part: SentPart) {
  if (part.type !== 'file') return part;
  const { url, filename, mediaType } = part;
  const id = url?.startsWith(STORED_FILE) ? url.slice(STORED_FILE.length) : undefined;
  return { ...part, file: { name: filename ?? undefined, mediaType, url, id } };
}

export function readRequest(body: Body): ChatRequest {
  const { id, messages, trigger, messageId, context, clientTools, ...options } = body;
  const input = readInput(messages.map((message) => ({ ...message, parts: message.parts.map(withFile) })));
  return {
    ...options,
    ...input,
    chatId: id,
    // Old approval responses stay in the transcript. Only those in the message being continued are new decisions.
    decisions: new Map(input.message ? [] : continuedParts(body)?.flatMap(decisionOf)),
    pageResults: new Map(messages.flatMap(({ parts }) => parts.flatMap(resultOf))),
    pageTools: clientTools,
    pageContext: context,
  };
}
