import type { Decision } from '../../protocol/approvals.ts';
import type { ViewCall, ViewContent } from '../../protocol/views.ts';
import type { JsonObject } from '../../util/json.ts';
import type { Session } from './session.ts';

/** A view's request waits on the server until the answer that is under way has ended. */
const ANSWER_MS = 10 * 60_000;
/** After a burst, views get a quarter of the visitor's requests a minute, so that one in a loop cannot use them up. */
const BURST = 30;
const INTERVAL_MS = 200;

export interface OpenView extends ViewContent {
  /** The `src` of the frame, which needs `sandbox="allow-scripts"`. */
  frameUrl: string;
}

/** `ViewBridge` uses all but `open`, on a view's behalf. */
export interface Views {
  /** Takes the `id` of a result's `view`. Rejects with `not_found` once newer results have pushed it out. */
  open(id: string): Promise<OpenView>;
  call(id: string, call: { name: string; arguments?: JsonObject }): Promise<ViewCall>;
  decide(id: string, toolCallId: string, decision: Decision): Promise<ViewCall>;
  readResource(id: string, uri: string): Promise<{ contents: JsonObject[] }>;
  /** Replaces what the view tells the model with the visitor's next message. */
  setContext(id: string, text: string): Promise<void>;
}

export function views(session: Session): Views {
  const pathOf = (id: string) => `/sveda/views/${encodeURIComponent(id)}`;
  let last: Promise<unknown> = Promise.resolve();
  let dueAt = Number.NEGATIVE_INFINITY;
  /** One at a time, so that views cannot use up the visitor's turns. */
  function post<Body>(id: string, what: string, body: object): Promise<Body> {
    const reply = last.then(async () => {
      const now = performance.now();
      dueAt = Math.max(dueAt, now - BURST * INTERVAL_MS) + INTERVAL_MS;
      if (dueAt > now) await new Promise((resolve) => setTimeout(resolve, dueAt - now));
      return session.json<Body>(`${pathOf(id)}/${what}`, { method: 'POST', body, silenceMs: ANSWER_MS });
    });
    last = reply.catch(() => {});
    return reply;
  }
  return {
    async open(id) {
      const content = await session.json<ViewContent>(pathOf(id));
      return { ...content, frameUrl: (await session.origin()) + content.framePath };
    },
    call: (id, call) => post(id, 'calls', call),
    decide: (id, toolCallId, decision) => post(id, 'decisions', { toolCallId, decision }),
    readResource: (id, uri) => post(id, 'resources', { uri }),
    setContext: (id, text) => post(id, 'context', { text }),
  };
}
