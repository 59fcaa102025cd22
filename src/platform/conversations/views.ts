// A chat as the host and the operator read it.
import { z } from 'zod';
import { auditRecordSchema } from '../../agent/chats/audit-list.ts';

const time = z.iso.datetime();

export const conversationSummarySchema = z.object({
  id: z.string(),
  tenant_id: z.string(),
  visitor_id: z.string(),
  title: z.string(),
  channel: auditRecordSchema.shape.channel,
  failed: z.boolean().describe('A turn or a call failed, or an answer was interrupted or hit a limit.'),
  rated_up: z.int(),
  rated_down: z.int(),
  tokens_used: z.int(),
  cost_usd: z.number().nullable().describe("Null if any model's price is unknown."),
  created_at: time,
  updated_at: time,
});

const feedbackSchema = z.object({
  message_id: z.string(),
  rating: z.enum(['up', 'down']),
  comment: z.string().nullable(),
  answer: z.string().describe('The start of the answer as it was rated. A retry or an edit may have replaced it.'),
  created_at: time,
});

const callSchema = auditRecordSchema
  .pick({
    id: true,
    tool: true,
    source: true,
    read_only: true,
    arguments: true,
    asked_because: true,
    decision: true,
    clearance: true,
    outcome: true,
    duration_ms: true,
  })
  .extend({
    title: z.string(),
    explanation: z.string().optional().describe('What its card said of why it asked.'),
    details: z.array(z.string()).optional().describe('What else its card said.'),
    result: z.unknown().optional().describe('As the model read it. Of a call in a script, only the start is here.'),
    error: z.string().optional(),
    cut_from: z.int().optional().describe('The length of the whole result, if `result` is only its start.'),
    whole_kept: z.boolean().optional().describe("The whole result was stored under the call's id."),
    artifacts: z.array(z.object({ id: z.string(), kind: z.string(), title: z.string() })).optional(),
    view_id: z
      .string()
      .optional()
      .describe("The view that showed its result. A view's own calls are in the audit record."),
  });

const messageSchema = z.object({
  type: z.literal('message'),
  id: z.string(),
  text: z.string(),
  files: z.array(z.object({ name: z.string(), media_type: z.string() })),
  setting: z.string().optional().describe("What the model was told of the visitor's time and language."),
  page_context: z.string().optional().describe('JSON, on each message with which it changed.'),
  from_views: z.array(z.string()).optional().describe('What views told the model along with it.'),
  created_at: time.nullable(),
});

const stepSchema = z.object({
  type: z.literal('step'),
  message_id: z.string().describe('Shared by the steps of one turn.'),
  status: z.enum(['streaming', 'complete', 'length', 'max_steps', 'stopped', 'interrupted']),
  model: z.string().nullable(),
  instructions: z.string().nullable().describe('The whole system prompt, before any hook has changed it.'),
  text: z.string(),
  reasoning: z.string().optional(),
  citations: z.array(z.object({ ref: z.string(), title: z.string(), url: z.string().nullable() })),
  calls: z.array(callSchema),
  prompt_tokens: z.int().nullable(),
  completion_tokens: z.int().nullable(),
  cached_tokens: z.int().nullable(),
  cost_usd: z.number().nullable(),
  created_at: time.nullable(),
  first_token_ms: z.int().nullable(),
  duration_ms: z.int().nullable(),
});

const callsSchema = z.object({
  type: z.literal('calls'),
  message_id: z.string(),
  parent_call_id: z.string().optional().describe('The script that made them.'),
  calls: z.array(callSchema),
});

const noticeSchema = z.object({
  type: z.enum(['notice', 'error']),
  code: z.string(),
  message: z.string(),
  created_at: time,
});

export const conversationSchema = conversationSummarySchema.extend({
  running: z.boolean(),
  feedback: z.array(feedbackSchema),
  timeline: z.array(z.union([messageSchema, stepSchema, callsSchema, noticeSchema])),
});

export type ConversationSummary = z.output<typeof conversationSummarySchema>;
export type Conversation = z.output<typeof conversationSchema>;
export type Feedback = z.output<typeof feedbackSchema>;
export type TimelineItem = Conversation['timeline'][number];
export type TimelineCall = z.output<typeof callSchema>;
