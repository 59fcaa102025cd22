import type { Chat } from '../../src/sdk/client/index.ts';
import type { TabStorage } from './tab-storage.ts';

/** Stores a Stop that has not reached the server, and sends it when its chat is next opened, as after a reload. */
export function keepPendingStop(chat: Chat, storage: TabStorage): void {
  let previous = chat.state;
  chat.subscribe((state) => {
    const before = previous;
    previous = state;
    const wasOpened = state.loaded && before.status === 'loading' && state.status !== 'loading';
    const stopChanged = state.chatId === before.chatId && state.stopPending !== before.stopPending;
    if (!wasOpened && !stopChanged) return;
    const asked = state.messages.findLast(({ role }) => role === 'user')?.id;
    if (stopChanged) return storage.write({ stopping: state.stopPending ? asked : undefined });
    // A later message, sent from another tab, is not the one that was stopped.
    if (!asked || storage.read().stopping !== asked) return;
    storage.write({ stopping: undefined });
    if (state.status === 'running') void chat.stop();
  });
}
