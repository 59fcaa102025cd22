import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { TurnRequest } from '../../../agent/turn/request.ts';
import { openView, readViewResource } from '../../../agent/views/open-view.ts';
import { findView } from '../../../agent/views/stored-view.ts';
import type { Visitor } from '../../../platform/identity/visitor.ts';
import type { ViewCall, ViewContent } from '../../../protocol/views.ts';
import { type ErrorCode, notFound, TurnpikeError } from '../../../util/errors.ts';
import { identifier } from '../../../util/validation.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContentAfter } from '../app.ts';
import { idParams as params } from '../platform/params.ts';
import { framePathFor } from '../view-frame.ts';
import { jsonObject } from './request.ts';

/** A call's arguments stay in the chat's memory while its card waits. */
const CALL_BYTES = 256 * 1024;
const CONTEXT_CHARS = 16_000;

const callBody = z.object({ name: identifier(512), arguments: jsonObject.default({}) });
const decisionBody = z.object({ toolCallId: z.string(), decision: z.string() });
const contextBody = z.object({ text: z.string().max(CONTEXT_CHARS) });
// Any other resource is data, for which there is no policy, card or audit record.
const resourceBody = z.object({ uri: identifier(2048).regex(/^ui:\/\//i, 'must start with ui://') });

/** What a client needs to show a view, and to pass on what the view asks for. */
export function viewRoutes(app: App, runtime: Runtime): void {
  const { store, turns, settings } = runtime;
  const path = '/sveda/views/:id';

  function viewOf(visitor: Visitor, id: string) {
    if (!settings.views.enabled) throw notFound('view');
    return findView(store.db, visitor, id);
  }

  /** Waits for any turn that runs in the view's chat, and then for its own. */
  async function runTurn(
    { request: { visitor, headers }, raw }: FastifyReply,
    id: string,
    { context, ...asked }: Pick<TurnRequest, 'calls' | 'decisions'> & { context?: string },
  ): Promise<ViewCall | undefined> {
    let made: ViewCall | undefined;
    let failure: unknown;
    const listeners = { onCall: (call: ViewCall) => (made = call), onError: (error: unknown) => (failure = error) };
    const view = { ...(await viewOf(visitor, id)), context, ...listeners };
    const sender = { traceparent: headers.traceparent, hasHungUp: () => raw.destroyed };
    const turn = await turns.start(visitor, { ...asked, ...sender, chatId: view.chatId, channel: 'chat', view });
    await turn.finished;
    if (failure) throw failure;
    // The chat could not be stored. A call that ran is still reported.
    const error = turn.events.find((event) => event.type === 'error');
    if (error && !made) throw new TurnpikeError(error.code as ErrorCode, error.message);
    if (made || context !== undefined) return made;
    throw new TurnpikeError('chat_busy', 'The call was stopped before it changed anything. Try again.');
  }

  app.get(path, { schema: { params } }, async ({ visitor, params }): Promise<ViewContent> => {
    const content = await openView(runtime, visitor, await viewOf(visitor, params.id));
    return { ...content, framePath: framePathFor(content.csp) };
  });

  app.post(`${path}/resources`, { schema: { params, body: resourceBody } }, async ({ visitor, params, body }) => ({
    contents: await readViewResource(runtime, visitor, await viewOf(visitor, params.id), body.uri),
  }));

  app.post(`${path}/calls`, { schema: { params, body: callBody }, bodyLimit: CALL_BYTES }, ({ params, body }, reply) =>
    runTurn(reply, params.id, { calls: [{ name: body.name, input: body.arguments }] }),
  );

  app.post(`${path}/decisions`, { schema: { params, body: decisionBody } }, ({ params, body }, reply) =>
    runTurn(reply, params.id, { decisions: new Map([[body.toolCallId, body.decision]]) }),
  );

  app.post(`${path}/context`, { schema: { params, body: contextBody } }, ({ params, body }, reply) =>
    noContentAfter(reply, runTurn(reply, params.id, { context: body.text })),
  );
}
