import type { ResultView } from '../../src/protocol/calls.ts';
import type { Client, ClientError, FrontendTool, Token } from '../../src/sdk/client/index.ts';
import type { Strings } from './strings.ts';

export type { FrontendTool, Strings, Token };

export interface ToolResultDetail extends Pick<ResultView, 'toolCallId' | 'toolName' | 'status' | 'output'> {
  chatId: string;
}

export interface TurnEndDetail {
  chatId: string;
  /** The text of the answer. */
  text: string;
  /** The turn has paused at a card. */
  waiting: boolean;
  error?: ClientError;
}

/** Properties that mirror the attributes of the same names. */
interface Attributes {
  origin?: string | null;
  token?: string | null;
  session?: string | null;
  mode?: 'launcher' | 'inline' | null;
  theme?: 'auto' | 'light' | 'dark' | null;
  heading?: string | null;
}

/** `<turnpike-chat>`. Importing `turnpike/element` defines it. */
export interface TurnpikeChatElement extends HTMLElement, Attributes {
  /** Asks the host's backend for a token: at the start, near expiry, after a 401 and on return to the tab. */
  getToken?: () => Token | Promise<Token>;
  /** What the visitor is looking at: any JSON, or a function that gives it. */
  context?: unknown;
  tools?: readonly FrontendTool[];
  /** False keeps the tools in `document.modelContext` from the assistant. */
  webMcp?: boolean;
  /** The element's client, once it has a token or can fetch one. `<turnpike-app>` shares it. */
  readonly client?: Client;
  strings?: Strings;
  /** Prompts that an empty chat offers. */
  suggestions?: readonly string[];
  /** Whether the launcher's panel is open. It mirrors the attribute. */
  open: boolean;
  /** Opens the panel and sends a message. Resolves when the turn ends or pauses at an approval card. */
  send(text: string): Promise<void>;
  /** Opens the panel and puts the cursor in the message field, as for a skip link or a shortcut. */
  focus(): void;
  /** Drops the chat, the draft and the token, and asks who the visitor is. Call it when someone signs in or out. */
  reset(): void;
}

declare global {
  interface HTMLElementTagNameMap {
    'turnpike-chat': TurnpikeChatElement;
  }
  interface GlobalEventHandlersEventMap {
    'turnpike-tool-result': CustomEvent<ToolResultDetail>;
    'turnpike-turn-end': CustomEvent<TurnEndDetail>;
  }
}
