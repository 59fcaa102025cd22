import { z } from 'zod';
import type { Tables } from '../../infra/store/tables.ts';
import { PAUSE_REASONS, type PauseReason, type pauseSchema, type Task } from '../../protocol/tasks.ts';
import { visitorIdSchema } from '../../protocol/visitor.ts';
import { timezoneSchema } from '../../util/locale.ts';
import { rfc3339 } from '../../util/time.ts';

const promptSchema = z.string().trim().min(1).max(20_000);

const definitionSchema = z.strictObject({
  prompt: promptSchema,
  cron: z
    .string()
    .max(200)
    .transform((cron) => cron.trim().replace(/\s+/g, ' '))
    .nullish(),
  run_at: z
    .string()
    .trim()
    .max(40)
    .nullish()
    .describe('In place of `cron`, to run once. A time with no offset is in `timezone`.'),
  timezone: timezoneSchema,
  tools: z
    .array(z.string().trim().min(1).max(64))
    .max(256)
    .nullish()
    .transform((tools) => tools ?? [])
    .describe('Tools, as the model sees their names, that untrusted text does not hold back. It grants nothing.'),
});

export const newTaskSchema = definitionSchema.extend({ visitor_id: z.string().trim().pipe(visitorIdSchema) });
export const taskChangesSchema = definitionSchema.extend({ paused: z.boolean() }).partial();

export type Definition = z.output<typeof definitionSchema> & {
  /** Those of `tools` that the owner allowed on a card. They go when the prompt changes. */
  approved?: string[];
  /** The tools that the last whole run used. Any edit forgets them. */
  used?: string[];
};
export type NewTask = z.output<typeof newTaskSchema>;
export type TaskChanges = z.output<typeof taskChangesSchema>;

export function pauseOf(reason: PauseReason, lastError?: string | null): z.output<typeof pauseSchema> {
  const cause = reason === 'kept_failing' && lastError ? ` The last one said: ${lastError}` : '';
  return { reason, message: PAUSE_REASONS[reason] + cause };
}

export const definitionOf = (row: Pick<Tables['tasks'], 'body'>): Definition => JSON.parse(row.body);

/** What was learnt or allowed for one prompt does not pass to another. */
export function changed(before: Definition, changes: Partial<Definition>): Definition {
  const { approved = [], used, ...given } = before;
  // A task has one schedule, so either kind replaces the other.
  const schedule = (changes.cron || changes.run_at) && { cron: changes.cron, run_at: changes.run_at };
  const isSamePrompt = (changes.prompt ?? before.prompt) === before.prompt;
  const kept = isSamePrompt
    ? { ...given, approved }
    : { ...given, tools: before.tools.filter((tool) => !approved.includes(tool)) };
  return { ...kept, ...changes, ...schedule };
}

export function toTask(row: Tables['tasks']): Task {
  const { id, tenant_id, visitor_id, paused_reason } = row;
  const { prompt, cron = null, run_at = null, timezone, tools } = definitionOf(row);
  return {
    id,
    tenant_id,
    visitor_id,
    prompt,
    cron,
    run_at,
    timezone,
    tools,
    paused: paused_reason !== null,
    paused_because: paused_reason === null ? null : pauseOf(paused_reason as PauseReason, row.last_error),
    next_run_at: rfc3339(row.next_run_at),
    created_at: rfc3339(row.created_at),
    updated_at: rfc3339(row.updated_at),
  };
}
