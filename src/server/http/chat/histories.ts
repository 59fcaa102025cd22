import { z } from 'zod';
import { deleteChat, forgetChatGrants, listChats, noSuchChat, renameChat } from '../../../agent/chats/histories.ts';
import { readArtifact } from '../../../agent/chats/whole-values.ts';
import { longPageQuerySchema } from '../../../infra/store/paging.ts';
import { feedbackByMessage } from '../../../platform/conversations/feedback.ts';
import { notFound } from '../../../util/errors.ts';
import { oneLine } from '../../../util/text.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, noContentAfter } from '../app.ts';
import { streamJson } from '../json-stream.ts';
import { idParams } from '../platform/params.ts';
import { chatParams as params } from './request.ts';
import { historyFor, historyQuerySchema } from './stored-chat.ts';

const listQuery = longPageQuerySchema.extend({ search: z.string().max(200).optional() });

const renameBody = z.object({
  title: z
    .string()
    .max(255)
    .transform((title) => oneLine(title, 255))
    .pipe(z.string().min(1, 'must not be blank')),
});

export function historyRoutes(app: App, { store }: Runtime): void {
  const chat = '/sveda/chat-histories/:chatId';

  app.get('/sveda/chat-histories', { schema: { querystring: listQuery } }, async ({ visitor, query }) => {
    const { data, next_cursor } = await listChats(store, visitor, query);
    return { histories: data, next_cursor: next_cursor ?? undefined };
  });

  app.get(chat, { schema: { params, querystring: historyQuerySchema } }, async ({ visitor, params, query }, reply) => {
    const history = await historyFor(reply, store, visitor, params.chatId, query);
    if (!history) throw noSuchChat();
    const { facts, running, nextCursor } = history;
    const feedback = await feedbackByMessage(store.db, visitor, params.chatId);
    return streamJson(reply, {
      history: {
        ...facts,
        running,
        messages: history.messages((all) => all.map((message) => ({ ...message, feedback: feedback.get(message.id) }))),
        conversationHistory: history.conversation(),
      },
      next_cursor: nextCursor,
    });
  });

  app.get('/sveda/artifacts/:id', { schema: { params: idParams } }, async ({ visitor, params }, reply) => {
    const json = await readArtifact(store.db, visitor, params.id);
    if (!json) throw notFound('artifact');
    return reply.type('application/json').send(json);
  });

  app.patch(chat, { schema: { params, body: renameBody } }, async (request) => {
    if (!(await renameChat(store, request.visitor, request.params.chatId, request.body))) throw noSuchChat();
    return { success: true };
  });

  app.delete(chat, { schema: { params } }, async (request) => {
    if (!(await deleteChat(store, request.visitor, request.params.chatId))) throw noSuchChat();
    return { success: true };
  });

  app.delete(`${chat}/tool-approvals`, { schema: { params } }, (request, reply) =>
    noContentAfter(reply, forgetChatGrants(store, request.visitor, request.params.chatId)),
  );
}
