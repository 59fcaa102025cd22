import { z } from 'zod';
import { noSuchChat } from '../../../agent/chats/histories.ts';
import { visitorIdSchema } from '../../../protocol/visitor.ts';
import { identifier } from '../../../util/validation.ts';
import type { Runtime } from '../../runtime.ts';
import { type App, operation } from '../app.ts';
import { chatIdSchema } from '../chat/request.ts';
import { historyFor } from '../chat/stored-chat.ts';
import { onClosed } from '../readers.ts';
import { logRead, whileReadable } from './conversations.ts';
import { TENANT, tenantParams } from './params.ts';

const querystring = z.strictObject({
  visitor_id: visitorIdSchema,
  chat_id: chatIdSchema,
  message_id: identifier(512).optional().describe('The default is the last answer rated down, or else the last.'),
});
const replies = { 200: z.object({ filename: z.string(), yaml: z.string() }) };

export function evalCaseRoutes(app: App, runtime: Runtime): void {
  const described = operation(
    'Turn a chat into a case for turnpike eval',
    { params: tenantParams, querystring },
    replies,
  );
  app.get(`${TENANT}/eval-case`, { ...whileReadable(runtime), ...described }, async ({ params, query }, reply) => {
    const visitor = { tenantId: params.tenant, id: query.visitor_id };
    const history = await historyFor(reply, runtime.store, visitor, query.chat_id);
    if (!history) throw noSuchChat();
    logRead(runtime, reply, visitor, query.chat_id);
    const { caseFromChat } = await import('../../../platform/evals/from-chat.ts');
    const chat = { visitor, id: query.chat_id, key: history.row.key, entries: history.entries() };
    const gone = new AbortController();
    onClosed(reply, () => gone.abort());
    return caseFromChat(runtime, chat, query.message_id, gone.signal);
  });
}
