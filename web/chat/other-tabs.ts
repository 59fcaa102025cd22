import type { Chat } from '../../src/sdk/client/index.ts';

/** Calls `listener` when the visitor returns to the tab or the network comes back, until `signal` aborts. */
export function onReturn(listener: () => void, signal: AbortSignal): void {
  document.addEventListener('visibilitychange', () => document.hidden || listener(), { signal });
  addEventListener('online', listener, { signal });
}

/** Keeps a chat in step with the same chat in other tabs. The returned function tells them that it has changed. */
export function syncWithOtherTabs(chat: Chat, signal: AbortSignal): () => void {
  const channel = new BroadcastChannel('turnpike:chat');
  channel.onmessage = ({ data }) => data === chat.state.chatId && chat.refresh();
  signal.addEventListener('abort', () => channel.close());
  onReturn(() => void chat.refresh(), signal);
  return () => signal.aborted || channel.postMessage(chat.state.chatId);
}
