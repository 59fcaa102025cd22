import { isCommand, mentionedIn, numbersIn } from '../language.ts';
import { count, escapeMarkdown, table } from '../markdown.ts';
import { call, type Rule } from '../rule.ts';
import { RECURRENCE, readSchedule } from '../schedule.ts';

interface TaskView {
  id: string;
  prompt: string;
  next_run: string | null;
  paused: string | false;
}

const EXAMPLE = 'Every minute, tell me what is in the warehouse';
const TASKS = /\b(?:tasks?|schedules?|scheduled|reminders?)\b/;
const CANCEL = /\b(?:cancel|delete|remove|stop|unschedule)\b/;
const NONE = `You have no scheduled tasks. To make one, say “${EXAMPLE}”.`;

function* fetchTasks() {
  const { tasks } = yield* call<{ tasks: TaskView[] }>({
    tool: 'list_scheduled_tasks',
    input: {},
    to: 'list your tasks',
  });
  return tasks;
}

const tableOf = (tasks: TaskView[]) =>
  table(
    tasks.map((task, index) => ({
      '#': index + 1,
      Task: task.prompt,
      'Next run': task.paused || (task.next_run ?? ''),
    })),
  );

export const cancelTask: Rule = {
  example: 'Cancel my task',
  when: [CANCEL, TASKS],
  *answer({ text }) {
    // Here "stop" is the command, and no refusal.
    if (!isCommand(text.replace(/\bstop\b/, 'cancel'))) return;
    const tasks = yield* fetchTasks();
    if (tasks.length === 0) return NONE;
    const [number] = numbersIn(text);
    const words = text.replace(/\b(?:the|about|that|and)\b/g, '');
    const meant = number
      ? tasks.slice(number - 1, number)
      : tasks.length > 1
        ? mentionedIn(words, tasks, ({ prompt }) => prompt)
        : tasks;
    const [task, ...others] = meant;
    if (!task || others.length > 0) return `Which task? Give its number.\n\n${tableOf(tasks)}`;
    yield* call({ tool: 'cancel_scheduled_task', input: { id: task.id }, to: 'cancel the task' });
    return `The task “${escapeMarkdown(task.prompt)}” is cancelled.`;
  },
};

export const createTask: Rule = {
  example: EXAMPLE,
  when: [RECURRENCE],
  *answer({ text, timezone }) {
    if (CANCEL.test(text) || /\b(?:don'?t|do not|never)\b/.test(text)) return;
    const { cron, what } = readSchedule(text);
    if (!cron || !what) return `I cannot schedule that. Say when and what, as in “${EXAMPLE}”.`;
    const { next_run } = yield* call<TaskView>({
      tool: 'create_scheduled_task',
      input: { prompt: what.replace(/^./, (first) => first.toUpperCase()), cron, timezone, tools: [] },
      to: 'schedule that',
    });
    return `It is scheduled, first for **${next_run}**. You can close this page: each result will wait in your inbox.`;
  },
};

export const listTasks: Rule = {
  example: 'List my scheduled tasks',
  when: [/\b(?:tasks|schedules|scheduled|reminders|my (?:task|schedule))\b/],
  *answer() {
    const tasks = yield* fetchTasks();
    return tasks.length > 0 ? `You have **${count(tasks.length, 'scheduled task')}**.\n\n${tableOf(tasks)}` : NONE;
  },
};
