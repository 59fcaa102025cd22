// A view's input and result are stored like an artifact: beside the chat, and exported and erased with it.
import type { Db } from '../../infra/store/store.ts';
import type { ViewContent, ViewRef } from '../../protocol/views.ts';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { notFound } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import type { JsonObject } from '../../util/json.ts';
import type { ResolvedCall } from '../calls/scope.ts';
import { keepWholeValue, readWholeValue } from '../chats/whole-values.ts';

const VIEW_PREFIX = 'view';

/** What ties a view to its server. A browser names only the view, so it cannot aim one at another server. */
interface ViewOrigin {
  sourceId: string;
  /** The tool whose result it shows, as the model names it. */
  tool: string;
  title: string;
  resourceUri: string;
}

export interface StoredView extends ViewOrigin {
  id: string;
  chatId: string;
  chatKey: string;
}

type ViewData = Pick<ViewContent, 'input' | 'toolResult'>;

/** Undefined if it could not be stored. The call has run, so that must not fail it. */
export async function keepView(
  db: Db,
  visitor: VisitorRef,
  { chatKey, keptBytes }: { chatKey: string; keptBytes: number },
  { call, tool, source }: ResolvedCall,
  toolResult: JsonObject,
): Promise<ViewRef | undefined> {
  const { name, title, viewUri: resourceUri = '' } = tool;
  const id = newId(VIEW_PREFIX);
  const origin: ViewOrigin = { sourceId: source.id, tool: name, title, resourceUri };
  const json = Buffer.from(JSON.stringify({ input: call.current.input, toolResult } satisfies ViewData));
  const value = { chatKey, id, json, keptBytes, body: JSON.stringify(origin) };
  return (await keepWholeValue(db, visitor, value).catch(() => false)) ? { id, resourceUri } : undefined;
}

/** A view in one of this visitor's chats. */
export async function findView(db: Db, visitor: VisitorRef, id: string): Promise<StoredView> {
  const row =
    id.startsWith(`${VIEW_PREFIX}_`) &&
    (await db
      .selectFrom('documents')
      .innerJoin('chats', 'chats.key', 'documents.chat_key')
      .select(['documents.body', 'chats.id as chatId', 'chats.key as chatKey'])
      .where('documents.tenant_id', '=', visitor.tenantId)
      .where('documents.visitor_id', '=', visitor.id)
      .where('documents.id', '=', id)
      .executeTakeFirst());
  if (!row) throw notFound('view');
  return { ...JSON.parse(row.body), id, chatId: row.chatId, chatKey: row.chatKey };
}

export async function readViewData(db: Db, { chatKey, id }: StoredView): Promise<ViewData> {
  const json = await readWholeValue(db, chatKey, id);
  if (!json) throw notFound('view');
  return JSON.parse(json.toString());
}
