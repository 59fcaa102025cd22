import type { ConversationQuery } from '../../platform/conversations/list.ts';
import type { Conversation, ConversationSummary } from '../../platform/conversations/views.ts';
import type { Json } from '../../util/json.ts';
import { type Send, segment } from './connection.ts';
import { list, withQuery } from './list.ts';

export function conversationsClient(send: Send, tenant: string) {
  const chat = (visitorId: string, chatId: string) =>
    `${tenant}/visitors/${segment(visitorId)}/chats/${segment(chatId)}`;
  return {
    /** Newest first, by the time at which each began. */
    chats: (query?: Partial<ConversationQuery>) => list<ConversationSummary>(send, `${tenant}/chats`, query),
    /** A chat with its steps, calls and feedback. Turnpike logs the read. */
    chat: (visitorId: string, chatId: string) => send<Conversation>('GET', chat(visitorId, chatId)),
    /** The chat as a case for `turnpike eval`. By default it tests the last answer rated down, or else the last. */
    evalCase: (query: { visitor_id: string; chat_id: string; message_id?: string }) =>
      send<{ filename: string; yaml: string }>('GET', withQuery(`${tenant}/eval-case`, query)),
    /** The whole result of a call that has `whole_kept`, or the content of an artifact. */
    chatResult: (visitorId: string, chatId: string, id: string) =>
      send<Json>('GET', `${chat(visitorId, chatId)}/results/${segment(id)}`),
  };
}
