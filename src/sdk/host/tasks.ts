import type { WorkflowStep } from '../../platform/tasks/workflow-step.ts';
import type { MessageView } from '../../protocol/histories.ts';
import type { Run, Task } from '../../protocol/tasks.ts';
import { type Guarded, type Send, segment } from './connection.ts';
import { type ListOptions, list } from './list.ts';

/** A step is a whole turn, which can take minutes. */
const STEP_TIMEOUT_MS = 10 * 60_000;

type NewTask = Pick<Task, 'visitor_id' | 'prompt' | 'cron' | 'timezone'> & { tools?: string[] };

/** A tenant client's methods for scheduled tasks and workflow steps. */
export function tasksClient(send: Send, tenant: string) {
  const task = (id: string) => `${tenant}/tasks/${segment(id)}`;
  const run = (taskId: string, id: string) => `${task(taskId)}/runs/${segment(id)}`;
  return {
    tasks: {
      create: (fields: NewTask) => send<Task>('POST', `${tenant}/tasks`, fields),
      list: (query?: ListOptions & { visitor_id?: string }) => list<Task>(send, `${tenant}/tasks`, query),
      get: (id: string) => send<Task>('GET', task(id)),
      update: (id: string, changes: Partial<Omit<NewTask, 'visitor_id'> & { paused: boolean }> & Guarded) =>
        send<Task>('PATCH', task(id), changes),
      delete: (id: string) => send('DELETE', task(id)),
      /** Queues a run, and does not wait for it. */
      runNow: (id: string) => send<Run>('POST', `${task(id)}/runs`),
      runs: (id: string, query?: ListOptions) => list<Run>(send, `${task(id)}/runs`, query),
      getRun: (taskId: string, id: string) => send<Run>('GET', run(taskId, id)),
      transcript: (taskId: string, id: string) =>
        send<{ messages: MessageView[] }>('GET', `${run(taskId, id)}/transcript`),
    },
    workflowStep: (step: { visitor_id: string; prompt: string }) =>
      send<WorkflowStep>('POST', `${tenant}/workflow-steps`, step, STEP_TIMEOUT_MS),
  };
}
