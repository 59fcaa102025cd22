import { z } from 'zod';
import type { Task } from '../../protocol/tasks.ts';
import type { Settings } from '../../server/config/settings.ts';
import { ToolError } from '../../tools/functions/errors.ts';
import { type BuiltinDefinition, defineTool, type ToolContext } from '../../tools/functions/source.ts';
import { localTime } from '../../util/locale.ts';
import { readable } from '../../util/text.ts';
import { identifier, parseOrRefuse } from '../../util/validation.ts';
import { cronInWords, nextRuns } from './schedule.ts';
import { newTaskSchema } from './task.ts';
import { scopeOf, type Tasks } from './tasks.ts';

type Caller = Pick<ToolContext, 'visitor'>;

const SHOWN_RUNS = 3;

const MAX_TOOLS = 256;
const MAY_BE_PLANTED =
  'Check that you asked for this. The assistant has read text that an outsider could have written:';
const NEEDS_GRANT = 'Leave read-only tools out of the list. A task cannot use any other until the user has.';
const NEVER_ASKS = 'It will use these without asking, even after reading text that an outsider could have written:';

const createSchema = z.strictObject({
  prompt: z.string().describe('What to do on each run. It must make sense without this chat.'),
  cron: z.string().optional().describe('To repeat, as "0 8 * * mon-fri".'),
  run_at: z.string().optional().describe('To run once, in local time, as "2027-03-01T09:00".'),
  timezone: z.string().describe("IANA; the user's unless they name another."),
  tools: z
    .array(z.string())
    .max(MAX_TOOLS)
    .optional()
    .describe('The tools it needs that change or send anything; [] if none.'),
});

function taskFrom(input: z.output<typeof createSchema>, { visitor }: Caller) {
  return parseOrRefuse(newTaskSchema, { ...input, visitor_id: visitor.id });
}

function forModel({ id, prompt, cron, run_at, timezone, next_run_at, paused_because }: Task) {
  const next_run = next_run_at && localTime(Date.parse(next_run_at), timezone);
  return { id, prompt, ...(!run_at && { cron }), timezone, next_run, paused: paused_because?.message ?? false };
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

function createTool(tasks: Tasks, settings: Settings): BuiltinDefinition<z.output<typeof createSchema>> {
  return {
    name: 'create_scheduled_task',
    title: 'Schedule a task',
    description: "Runs a prompt later, once or repeatedly. Results go to the user's inbox.",
    inputSchema: createSchema,
    alwaysAsks: true,
    results: 'trusted',
    async card(input, caller) {
      const task = await tasks.check(caller.visitor.tenantId, taskFrom(input, caller));
      const runs = nextRuns(task, SHOWN_RUNS).map((at) => localTime(at, task.timezone));
      // The model can only narrow the list, and the card names each tool on it.
      const { untrustedText } = caller;
      const granted = await caller.grantedTools();
      const ungranted = input.tools?.filter((listed) => !granted.some(({ name }) => name === listed)) ?? [];
      if (ungranted.length > 0) {
        throw new ToolError(`tools: the user has not chosen Always allow for ${ungranted.join(', ')}. ${NEEDS_GRANT}`);
      }
      const named = granted
        .filter(({ name }) => input.tools?.includes(name) ?? untrustedText.length === 0)
        .slice(0, MAX_TOOLS);
      const titles = named.map(({ title }) => readable(title));
      const { tools, ...rest } = input;
      return {
        input: named.length > 0 ? { ...rest, tools: named.map(({ name }) => name) } : rest,
        labels: {
          prompt: { title: 'Task' },
          cron: { title: 'Repeats', text: input.cron && (await cronInWords(input.cron)) },
          run_at: { title: 'Runs', text: runs[0] },
          timezone: { title: 'Time zone' },
          tools: { title: 'May use', text: titles.join('; ') },
        },
        details: [
          `${task.run_at ? 'It runs once' : 'Next runs'} (${task.timezone}): ${runs.join('; ')}.`,
          'It runs as you. It can look things up, and do what is always allowed.',
          ...(named.length > 0 ? [`${NEVER_ASKS} ${titles.join('; ')}.`] : []),
          ...(untrustedText.length > 0 ? [`${MAY_BE_PLANTED} ${untrustedText.join('; ')}.`] : []),
          ...authorityNote(settings),
        ],
      };
    },
    async run(input, caller) {
      const task = taskFrom(input, caller);
      return forModel(await tasks.create(caller.visitor.tenantId, { ...task, approved: task.tools }));
    },
  };
}

/** The tools with which visitors manage their own tasks in chat. */
export function taskTools(tasks: Tasks, settings: Settings): BuiltinDefinition<unknown>[] {
  return [
    createTool(tasks, settings),
    defineTool({
      name: 'list_scheduled_tasks',
      title: 'List scheduled tasks',
      description: "Lists the user's scheduled tasks.",
      readOnly: true,
      results: 'trusted',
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
        id: identifier(64).describe('As list_scheduled_tasks gives it.'),
      }),
      results: 'trusted',
      preview: async ({ id }, { visitor }) => [`The task: ${(await tasks.read(scopeOf(visitor), id)).prompt}`],
      async run({ id }, { visitor }) {
        await tasks.delete(scopeOf(visitor), id);
        return { cancelled: id };
      },
    }),
  ];
}
