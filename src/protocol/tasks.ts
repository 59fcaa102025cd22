import { z } from 'zod';
import type { CallView } from './calls.ts';
import type { Page } from './page.ts';

/** Why a task is paused, in the words that its owner is shown. */
export const PAUSE_REASONS = {
  by_host: 'The product has paused this task.',
  by_visitor: 'You paused this task.',
  visitor_revoked: "Its owner's access was revoked.",
  visitor_left: 'Its owner no longer has access.',
  no_recent_mint: 'Its owner has not opened the assistant for a long time.',
  kept_failing: 'Too many runs in a row have failed.',
} as const;

export type PauseReason = keyof typeof PAUSE_REASONS;

export const pauseSchema = z.object({
  reason: z.enum(Object.keys(PAUSE_REASONS) as PauseReason[]),
  message: z.string(),
});

export const taskSchema = z.object({
  id: z.string(),
  tenant_id: z.string(),
  visitor_id: z.string(),
  prompt: z.string(),
  cron: z.string().nullable(),
  run_at: z.iso.datetime().nullable().describe('Set in place of `cron` for a task that runs once.'),
  timezone: z.string(),
  tools: z.array(z.string()),
  paused: z.boolean(),
  paused_because: pauseSchema.nullable(),
  next_run_at: z.iso.datetime().nullable(),
  created_at: z.iso.datetime(),
  updated_at: z.iso.datetime(),
});
export type Task = z.output<typeof taskSchema>;

const problemSchema = z.object({ code: z.string(), message: z.string() });

const title = z.string().optional().describe('What people call the tool, if it is known.');

/** What came of a turn that nobody watched. */
export const reportSchema = z.object({
  text: z.string().describe('The answer. If a source was missing, a last paragraph says so.'),
  whole: z
    .boolean()
    .describe('The turn ran to its end, had every source and tool that it needed, and left no call undone.'),
  missing: z
    .array(z.object({ source: z.string(), title, message: z.string() }))
    .describe('Sources that could not be used.'),
  withheld: z.array(z.object({ tool: z.string(), title, reason: z.string() })).describe('Tools that were not offered.'),
  failed_calls: z
    .array(z.object({ tool: z.string(), title, status: z.string() }))
    .describe('Calls that were refused or failed, or whose outcome is unknown.'),
  artifacts: z
    .array(
      z.object({ id: z.string(), kind: z.enum(['table', 'chart', 'file']), title: z.string(), toolCallId: z.string() }),
    )
    .describe('What its scripts showed.'),
  tokens_used: z.int(),
  error: problemSchema.nullable(),
});

export type Problem = z.output<typeof problemSchema>;
export type Report = z.output<typeof reportSchema>;

export const runSchema = z.object({
  id: z.string(),
  task_id: z.string(),
  tenant_id: z.string(),
  visitor_id: z.string(),
  chat_id: z.string(),
  status: z.enum(['queued', 'running', 'completed', 'needs_approval', 'failed']),
  prompt: z.string(),
  ...reportSchema.shape,
  pending_approvals: z.array(z.unknown()).describe('The parked calls, as `tool.call` events show them.'),
  paused_task: pauseSchema.nullable().describe('Set if this run caused its task to be paused.'),
  due_at: z.iso.datetime().nullable().describe('Null if it was asked for by hand.'),
  created_at: z.iso.datetime(),
  started_at: z.iso.datetime().nullable(),
  finished_at: z.iso.datetime().nullable(),
});

export type Run = Omit<z.output<typeof runSchema>, 'pending_approvals'> & { pending_approvals: CallView[] };

export type InboxItem = Run & { unread: boolean };

export interface Inbox extends Page<InboxItem> {
  /** In the whole inbox, not only this page. */
  unread: number;
}
