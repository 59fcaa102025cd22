import type { Page } from '../../protocol/page.ts';
import type { Inbox, Task } from '../../protocol/tasks.ts';
import type { Session } from './session.ts';

interface PageOptions {
  /** Default 50, at most 500. */
  limit?: number;
  /** The `next_cursor` of the page before. */
  cursor?: string | null;
}

/** The client's methods for scheduled tasks and their inbox. */
export interface Scheduled {
  inbox: {
    /** Runs that have finished or wait for approval, newest first. `chat.open(run.chat_id)` continues one. */
    list(options?: PageOptions): Promise<Inbox>;
    /** Without ids, marks every run. */
    markRead(ids?: readonly string[]): Promise<void>;
  };
  tasks: {
    list(options?: PageOptions): Promise<Page<Task>>;
    pause(id: string): Promise<Task>;
    resume(id: string): Promise<Task>;
    delete(id: string): Promise<void>;
  };
}

const queryOf = ({ limit = 50, cursor }: PageOptions = {}) =>
  new URLSearchParams({ limit: String(limit), ...(cursor && { cursor }) });
const taskPath = (id: string) => `/sveda/tasks/${encodeURIComponent(id)}`;

export function scheduled(session: Session): Scheduled {
  const setPaused = (paused: boolean) => (id: string) =>
    session.json<Task>(taskPath(id), { method: 'PATCH', body: { paused } });
  return {
    inbox: {
      list: (options) => session.json(`/sveda/inbox?${queryOf(options)}`),
      markRead: (ids) => session.json('/sveda/inbox/read', { method: 'POST', body: { ids } }),
    },
    tasks: {
      list: (options) => session.json(`/sveda/tasks?${queryOf(options)}`),
      pause: setPaused(true),
      resume: setPaused(false),
      delete: (id) => session.json(taskPath(id), { method: 'DELETE' }),
    },
  };
}
