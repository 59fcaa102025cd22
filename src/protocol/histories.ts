import type { ArtifactView } from './artifacts.ts';
import type { CallView, ResultView } from './calls.ts';
import type { Citation } from './citations.ts';
import type { FileView } from './files.ts';

export type MessagePart =
  | { type: 'text' | 'reasoning'; text: string }
  | ({ type: 'file' } & FileView)
  | ({ type: 'artifact' } & ArtifactView)
  | ({ type: 'tool-call' } & CallView)
  | ({ type: 'tool-result' } & ResultView);

export type Rating = 'up' | 'down';

export interface MessageView {
  id: string;
  role: 'user' | 'assistant';
  content: string;
  reasoning?: string;
  parts: MessagePart[];
  /** What the answer's text cites as `[^ref]`, in order. */
  citations?: Citation[];
  /** How an answer ended. */
  status?: 'streaming' | 'complete' | 'length' | 'max_steps' | 'stopped' | 'interrupted';
  /** What the visitor said of an answer. */
  feedback?: { rating: Rating; comment: string | null };
}

export interface ChatFacts {
  id: string;
  chatId: string;
  title: string;
  tokensUsed: number;
  version: number;
  createdAt: string;
  updatedAt: string;
}

export interface ChatSummary extends ChatFacts {
  preview: string;
  /** In a search: the passage of a message that has one of the words. */
  match?: string;
}

export interface ChatDetail extends ChatFacts {
  /** A turn is under way, and its stream can be rejoined. */
  running: boolean;
  messages: MessageView[];
  conversationHistory: object[];
}
