import { z } from 'zod';
import type { Task } from '../../protocol/tasks.ts';
import type { Settings } from '../../server/config/settings.ts';
import { defineTool, type ToolContext, type ToolDefinition } from '../../tools/functions/source.ts';
import { localTime } from '../../util/locale.ts';
import { parseOrRefuse } from '../../util/validation.ts';
import { nextRuns } from './schedule.ts';
import { newTaskSchema } from './task.ts';
import { scopeOf, type Tasks } from './tasks.ts';

type Caller = Pick<ToolContext, 'visitor'>;

const SHOWN_RUNS = 3;

/** Strict, so that a model cannot slip `tools` in. */
const createSchema = z.strictObject({
  prompt: z.string().describe('What to do on each run. It must make sense without this chat.'),
  cron: z.string().describe('Minute, hour, day of month, month and day of week, such as "0 8 * * mon-fri".'),
  timezone: z.string().describe("An IANA time zone. Use the user's unless they name another."),
});

function taskFrom(input: z.output<typeof createSchema>, { visitor }: Caller) {
  return parseOrRefuse(newTaskSchema, { ...input, visitor_id: visitor.id });
}

function forModel({ id, prompt, cron, timezone, next_run_at, paused_because }: Task) {
  const next_run = next_run_at && localTime(Date.parse(next_run_at), timezone);
  return { id, prompt, cron, timezone, next_run, paused: paused_because?.message ?? false };
}

/** What a run will have to work with, for the card. */
function authorityNote({ hostAuthorityUrl, hostName, limits }: Settings): string[] {
  if (hostAuthorityUrl) return [];
  const minutes = Math.round(limits.tokenLifetimeSeconds / 60);
  return [
    `${hostName} lends its own tools only for ${minutes} minutes after you last opened the assistant. ` +
      'A later run goes without them, and says so.',
    `The task pauses if you do not open the assistant for ${limits.tasks.mintLifetimeDays} days.`,
  ];
}

/** The tools with which visitors manage their own tasks in chat. */
export function taskTools(tasks: Tasks, settings: Settings): ToolDefinition<unknown>[] {
  return [
    defineTool({
      name: 'create_scheduled_task',
      title: 'Schedule a task',
      description: 'Schedules a prompt to run again and again while the user is away. Results go to their inbox.',
      inputSchema: createSchema,
      alwaysAsks: true,
      async preview(input, caller) {
        const task = taskFrom(input, caller);
        await tasks.check(caller.visitor.tenantId, task);
        const runs = nextRuns(task, SHOWN_RUNS).map((at) => localTime(at, task.timezone));
        return [
          `Next runs (${task.timezone}): ${runs.join('; ')}.`,
          'It runs as you, with read-only tools and those that are always allowed.',
          ...authorityNote(settings),
        ];
      },
      run: async (input, caller) => forModel(await tasks.create(caller.visitor.tenantId, taskFrom(input, caller))),
    }),
    defineTool({
      name: 'list_scheduled_tasks',
      title: 'List scheduled tasks',
      description: "Lists the user's scheduled tasks.",
      readOnly: true,
      async run(_input, { visitor }) {
        const { data } = await tasks.list(scopeOf(visitor), { limit: settings.limits.tasks.perVisitor });
        return { tasks: data.map(forModel) };
      },
    }),
    defineTool({
      name: 'cancel_scheduled_task',
      title: 'Cancel a scheduled task',
      description: "Deletes one of the user's scheduled tasks.",
      inputSchema: z.object({
        id: z
          .string()
          .regex(/^\w{1,64}$/)
          .describe('As list_scheduled_tasks gives it.'),
      }),
      preview: async ({ id }, { visitor }) => [`The task: ${(await tasks.read(scopeOf(visitor), id)).prompt}`],
      async run({ id }, { visitor }) {
        await tasks.delete(scopeOf(visitor), id);
        return { cancelled: id };
      },
    }),
  ];
}
