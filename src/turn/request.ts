import type { Channel } from '../approvals/clearance.ts';
import type { Json } from '../json.ts';
import type { PageTool } from '../tools/page.ts';

export interface PlainMessage {
  id?: string;
  role: 'user' | 'assistant';
  text: string;
}

/** What a turn is asked to do, whatever format the request came in. */
export interface TurnRequest {
  chatId: string;
  channel: Channel;
  /** An id that is already stored makes this a retry or an edit. */
  message?: { id?: string; text: string };
  /** Earlier messages. They only seed a chat that is new. */
  earlier?: PlainMessage[];
  /** By call id, as the client spelt them; each is checked against its card. */
  decisions?: ReadonlyMap<string, string>;
  /** Outputs of frontend calls, by call id. */
  pageResults?: ReadonlyMap<string, Json>;
  pageTools?: PageTool[];
  pageContext?: Json;
  model?: string;
  thinking?: boolean;
  timezone?: string;
  locale?: string;
  /** Used when neither the request nor the mint names a language. */
  browserLocale?: string;
}
