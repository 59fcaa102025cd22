import type { ArtifactContent } from '../../protocol/artifacts.ts';
import type { Grant } from '../../protocol/grants.ts';
import type { ChatDetail, ChatSummary } from '../../protocol/histories.ts';
import type { Note } from '../../protocol/notes.ts';
import { type Apps, apps } from './app-pages.ts';
import { Chat } from './chat.ts';
import { type Connectors, connectors } from './connectors.ts';
import { historyPath } from './feed.ts';
import { type AttachOptions, attach } from './files.ts';
import type { FilePart } from './messages.ts';
import { type Scheduled, scheduled } from './scheduled.ts';
import { type ClientOptions, type Config, Session, type Token } from './session.ts';
import type { ChatOptions } from './state.ts';
import { type Views, views } from './views.ts';

export type { Decision } from '../../protocol/approvals.ts';
export type { ArtifactContent, ArtifactView } from '../../protocol/artifacts.ts';
export { type Citation, numberCitations } from '../../protocol/citations.ts';
export type { ConnectorView } from '../../protocol/connectors.ts';
export type { Rating } from '../../protocol/histories.ts';
export type { Field, QuestionView } from '../../protocol/questions.ts';
export type { Inbox, InboxItem, Task } from '../../protocol/tasks.ts';
export type { QuestionAnswer } from './chat.ts';
export { ClientError, type ClientErrorCode } from './errors.ts';
export type { AttachOptions } from './files.ts';
export type { ArtifactPart, ChatEvent, Message, Part, TextPart, ToolPart } from './messages.ts';
export { askingIn, type FilePart, filesOf, hasWarning, isWaiting, textOf, toolsOf } from './messages.ts';
export type { FrontendTool } from './page-tools.ts';
export type { ChatState, Notice } from './state.ts';
export { ViewBridge, type ViewHost } from './view-bridge.ts';
export type { OpenView } from './views.ts';
export type { Chat, ChatDetail, ChatOptions, ChatSummary, ClientOptions, Config, Grant, Token };

/** The chat API for one visitor at a time. Apart from a chat's own methods, a failure rejects with a `ClientError`. */
export interface Client extends Scheduled {
  chat(options?: ChatOptions): Chat;
  /** The models, the welcome message and who the visitor is, as of the latest token. */
  config(): Promise<Config>;
  /** Makes a document or an image ready for `chat.send`. Rejects with the cause if it cannot be read. */
  attach(file: File, options?: AttachOptions): Promise<FilePart>;
  /** The content of an artifact, all of it untrusted. Rejects with `not_found` once newer ones have pushed it out. */
  artifact(id: string): Promise<ArtifactContent>;
  /** Turnpike's address. One that came with the token wins over the option. */
  origin(): Promise<string>;
  /** What `<turnpike-app>` uses. */
  apps: Apps;
  /** The interfaces that MCP servers have for their results. */
  views: Views;
  connectors: Connectors;
  histories: {
    /** Newest first. With `search`, only the chats that have each of its words in their title or messages. */
    list(options?: { search?: string }): Promise<ChatSummary[]>;
    read(chatId: string): Promise<ChatDetail>;
    rename(chatId: string, title: string): Promise<void>;
    delete(chatId: string): Promise<void>;
  };
  grants: {
    list(): Promise<Grant[]>;
    revoke(id: string): Promise<void>;
  };
  /** What the visitor has had the assistant remember. */
  notes: {
    list(): Promise<Note[]>;
    delete(id: string): Promise<void>;
  };
  /** Reports an answer to the host. */
  report(report: { reason: string; excerpt?: string; chatId?: string; messageId?: string }): Promise<void>;
  /** Switches to this token, or a fresh one from `getToken`. If it is another visitor's, every chat starts empty. */
  renew(token?: Token): Promise<Config>;
  /** Forgets the token, disconnects and empties every chat. */
  signOut(): void;
  /** Calls `listener` when the visitor has signed out or been replaced. Returns a function that unsubscribes. */
  onVisitorChange(listener: () => void): () => void;
}

/**
 * @example
 * const client = createClient({ origin, getToken: () => fetch('/assistant', { method: 'POST' }).then((r) => r.json()) });
 * const chat = client.chat();
 * chat.subscribe(render);
 * await chat.send('Where is order 7?');
 */
export function createClient(options: ClientOptions): Client {
  const session = new Session(options);
  const change = async (method: string, path: string, body?: object) => {
    await session.json(path, { method, body });
  };
  async function list<Item>(path: string, field: string, query: Record<string, string> = {}): Promise<Item[]> {
    const page = await session.json<Record<string, Item[]> & { next_cursor?: string }>(
      `${path}?${new URLSearchParams(query)}`.replace(/\?$/, ''),
    );
    const rest = page.next_cursor ? await list<Item>(path, field, { ...query, cursor: page.next_cursor }) : [];
    return [...(page[field] ?? []), ...rest];
  }
  return {
    ...scheduled(session),
    chat: (chatOptions = {}) => new Chat(session, chatOptions),
    attach: (file, attachOptions) => attach(session, file, attachOptions),
    config: () => session.config(),
    artifact: (id) => session.json(`/sveda/artifacts/${encodeURIComponent(id)}`),
    origin: () => session.origin(),
    apps: apps(session),
    connectors: connectors(session),
    views: views(session),
    histories: {
      list: ({ search } = {}) => list('/sveda/chat-histories', 'histories', search ? { search } : {}),
      read: async (chatId) => (await session.json<{ history: ChatDetail }>(historyPath(chatId))).history,
      rename: (chatId, title) => change('PATCH', historyPath(chatId), { title }),
      delete: (chatId) => change('DELETE', historyPath(chatId)),
    },
    grants: {
      list: () => list('/sveda/grants', 'grants'),
      revoke: (id) => change('DELETE', `/sveda/grants/${encodeURIComponent(id)}`),
    },
    notes: {
      list: () => list('/sveda/notes', 'notes'),
      delete: (id) => change('DELETE', `/sveda/notes/${encodeURIComponent(id)}`),
    },
    report: (report) => change('POST', '/sveda/content-reports', report),
    renew: (token) => session.renew(token),
    signOut: () => session.signOut(),
    onVisitorChange(listener) {
      session.onVisitorChange.add(listener);
      return () => void session.onVisitorChange.delete(listener);
    },
  };
}
