import { type Query, withQuery } from '../api.ts';
import { momentOf } from '../parts/moment.tsx';

/** The list with these filters. `from` and `to` are Unix milliseconds. */
export const conversationsHref = ({ from, to, ...filters }: Query & { from?: number; to?: number } = {}): string =>
  withQuery('#/conversations', { ...filters, ...momentOf('since', from), ...momentOf('until', to) });

export interface ChatRef {
  tenant_id: string;
  visitor_id: string;
  chat_id: string;
}

/** One conversation, opened at a call if one is named. */
export const conversationHref = ({ tenant_id, visitor_id, chat_id }: ChatRef, call_id?: string): string =>
  withQuery('#/conversations/one', { tenant_id, visitor_id, chat_id, call_id });
