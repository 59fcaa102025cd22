import type { NewAttachment } from '../../files/attachment.ts';
import type { OpenPage } from '../../protocol/apps.ts';
import type { ViewCall } from '../../protocol/views.ts';
import type { PageTool } from '../../tools/sources.ts';
import type { Channel } from '../../tools/traits.ts';
import type { Json, JsonObject } from '../../util/json.ts';
import type { Unattended } from '../calls/scope.ts';
import type { StoredView } from '../views/stored-view.ts';

export interface PlainMessage {
  id?: string;
  role: 'user' | 'assistant';
  text: string;
}

/** What a turn is asked to do, whatever format the request came in. */
export interface TurnRequest {
  /** Whether the sender has stopped waiting for a reply. */
  hasHungUp?: () => boolean;
  chatId: string;
  channel: Channel;
  /** Set on every channel but `chat`. */
  unattended?: Unattended;
  /** An id that is already stored makes this a retry or an edit. */
  message?: {
    id?: string;
    text: string;
    attachments?: NewAttachment[];
    /** The names of files whose text the client has pasted into `text`. */
    pastedFiles?: string[];
  };
  /** In place of a message: calls to make with no model. A card for one of them is decided like any other. */
  calls?: { name: string; input: JsonObject }[];
  /** The view that asks for the `calls`, whose card is decided, or which tells the model this `context`. */
  view?: StoredView & { context?: string; onCall(call: ViewCall): void; onError(error: unknown): void };
  /** Earlier messages. They only seed a chat that is new. */
  earlier?: PlainMessage[];
  /** By call id, as the client spelt them; each is checked against its card. */
  decisions?: ReadonlyMap<string, string>;
  /** Outputs of frontend calls, by call id. */
  pageResults?: ReadonlyMap<string, Json>;
  pageTools?: PageTool[];
  appPages?: OpenPage[];
  pageContext?: Json;
  /** The client shows a server's questions and can answer them. Otherwise they are declined. */
  questions?: boolean;
  model?: string;
  thinking?: boolean;
  /** The time that the model is told, if it is not the present. */
  now?: number;
  timezone?: string;
  locale?: string;
  /** Used when neither the request nor the mint names a language. */
  browserLocale?: string;
  /** The caller's W3C trace context, unchecked. */
  traceparent?: string | string[];
}
