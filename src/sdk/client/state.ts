import type { TurnEvent } from '../../protocol/events.ts';
import type { ClientError } from './errors.ts';
import type { FilePart, Message } from './messages.ts';
import type { FrontendTool } from './page-tools.ts';

export type Notice = Omit<Extract<TurnEvent, { type: 'notice' }>, 'type'>;

/** An immutable snapshot. Unchanged parts keep their identity in the next one. */
export interface ChatState {
  chatId: string;
  title: string;
  messages: readonly Message[];
  /** False from `open(chatId)` until the stored messages have arrived. */
  loaded: boolean;
  /** The visitor's messages that the server has not taken yet. One that waits behind another is not in `messages`. */
  sending: readonly Message[];
  /** `waiting` means that an approval card needs a decision. */
  status: 'idle' | 'loading' | 'running' | 'reconnecting' | 'waiting';
  /** The notices since the visitor's latest message. */
  notices: readonly Notice[];
  error?: ClientError;
  /** `stop` could not reach the server. It is sent again before anything else. */
  stopPending?: boolean;
  /** The text of a message that the server did not take. `retry` sends it again. */
  unsent?: string;
  /** The files of the unsent message. Set whenever `unsent` is, which is '' for a message of files alone. */
  unsentFiles?: readonly FilePart[];
}

/** These options are read again for every request, so they can be changed at any time. */
export interface ChatOptions {
  /** What the visitor is looking at: any JSON, or a function that gives it. */
  context?: unknown;
  tools?: readonly FrontendTool[];
  /** Whether the tools in `document.modelContext` are offered too. Default true. */
  webMcp?: boolean;
  /** Set it if you show each call's `question`. Otherwise a server's questions are declined. */
  questions?: boolean;
  model?: string;
  thinking?: boolean;
  /** Default: the device's. */
  timezone?: string;
  /** Default: the device's. */
  locale?: string;
}

export const emptyChat = (chatId: string): ChatState => ({
  chatId,
  title: '',
  messages: [],
  loaded: true,
  sending: [],
  status: 'idle',
  notices: [],
});
