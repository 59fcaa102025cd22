import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { findChat, markAbandonedChats, noSuchChat } from '../../../agent/chats/histories.ts';
import { parseMemory } from '../../../agent/chats/stored.ts';
import { readWholeValue } from '../../../agent/chats/whole-values.ts';
import { pageSchema } from '../../../infra/store/paging.ts';
import { readFeedback } from '../../../platform/conversations/feedback.ts';
import {
  conversationQuerySchema,
  conversationSearchSchema,
  listConversations,
  toSummary,
} from '../../../platform/conversations/list.ts';
import { timelineOf } from '../../../platform/conversations/timeline.ts';
import { conversationSchema, conversationSummarySchema } from '../../../platform/conversations/views.ts';
import { tenantIdSchema, type VisitorRef, visitorIdSchema } from '../../../protocol/visitor.ts';
import { notFound, TurnpikeError } from '../../../util/errors.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, operation } from '../app.ts';
import { chatIdSchema } from '../chat/request.ts';
import { historyFor } from '../chat/stored-chat.ts';
import { streamJson } from '../json-stream.ts';
import { idSchema, TENANT, tenantParams, VISITOR, visitorParams } from './params.ts';

const CHAT = `${VISITOR}/chats/:chat_id`;
const chatParams = visitorParams.extend({ chat_id: chatIdSchema });

/** The options of every route here. */
export const whileReadable = ({ settings }: Runtime) => ({
  async onRequest(): Promise<void> {
    if (settings.readConversations) return;
    throw new TurnpikeError('forbidden', 'Reading conversations is turned off by the setting readConversations.');
  },
});

export function logRead(
  { log }: Runtime,
  { request }: FastifyReply,
  visitor: VisitorRef,
  chat: string,
  result?: string,
) {
  const by = request.consoleSession ? 'console' : 'host_key';
  log.info({ tenant: visitor.tenantId, visitor: visitor.id, chat, result, by, ip: request.ip }, 'a chat was read');
}

async function sendConversation(runtime: Runtime, reply: FastifyReply, visitor: VisitorRef, chatId: string) {
  await markAbandonedChats(runtime.store.db);
  const history = await historyFor(reply, runtime.store, visitor, chatId);
  if (!history) throw noSuchChat();
  const { row, running } = history;
  const feedback = await readFeedback(runtime.store.db, visitor, chatId);
  const rated_up = feedback.filter(({ rating }) => rating === 'up').length;
  logRead(runtime, reply, visitor, chatId);
  // Repeated for each step, instructions would be most of what the console has to load.
  const isBrief = reply.request.consoleSession !== undefined;
  return streamJson(reply, {
    ...toSummary({ ...row, rated_up, rated_down: feedback.length - rated_up }),
    running,
    feedback,
    timeline: timelineOf(history.entries(), parseMemory(row.memory).notices, isBrief),
  });
}

export function conversationRoutes(app: App, runtime: Runtime): void {
  const { db } = runtime.store;
  const guard = whileReadable(runtime);

  const listRequest = { params: tenantParams, querystring: conversationQuerySchema };
  app.get(
    `${TENANT}/chats`,
    { ...guard, ...operation('List chats', listRequest, { 200: pageSchema(conversationSummarySchema) }) },
    ({ params, query }) => listConversations(db, { ...query, tenant_id: params.tenant }),
  );

  app.get(
    CHAT,
    { ...guard, ...operation('Read a chat, step by step', { params: chatParams }, { 200: conversationSchema }) },
    ({ params }, reply) =>
      sendConversation(runtime, reply, { tenantId: params.tenant, id: params.visitor_id }, params.chat_id),
  );

  const resultRequest = { params: chatParams.extend({ id: idSchema }) };
  app.get(
    `${CHAT}/results/:id`,
    { ...guard, ...operation('Read the whole of a long result, or an artifact', resultRequest, { 200: z.unknown() }) },
    async ({ params }, reply) => {
      const visitor = { tenantId: params.tenant, id: params.visitor_id };
      const chat = await findChat(db, visitor, params.chat_id);
      const json = chat && (await readWholeValue(db, chat.key, params.id));
      if (!json) throw notFound('stored result');
      logRead(runtime, reply, visitor, params.chat_id, params.id);
      return reply.type('application/json').send(json);
    },
  );
}

/** For the console. A chat is named in the query, since a visitor could give theirs an id such as ".." that no path can hold. */
export function conversationSearchRoutes(app: App, runtime: Runtime): void {
  const guard = whileReadable(runtime);
  app.get('/api/v1/search/chats', { ...guard, schema: { querystring: conversationSearchSchema } }, ({ query }) =>
    listConversations(runtime.store.db, query),
  );

  const querystring = z.strictObject({ tenant_id: tenantIdSchema, visitor_id: visitorIdSchema, chat_id: chatIdSchema });
  app.get('/api/v1/search/chat', { ...guard, schema: { querystring } }, ({ query }, reply) =>
    sendConversation(runtime, reply, { tenantId: query.tenant_id, id: query.visitor_id }, query.chat_id),
  );
}
