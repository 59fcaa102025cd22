// A chat's notices and errors are kept in its memory, which every save writes anyway, and which outlasts a retry.
import type { TurnEvent } from '../../protocol/events.ts';
import { cut } from '../../util/text.ts';

const KEPT_NOTICES = 30;
const MESSAGE_CHARS = 400;

export type NoticeEvent = Extract<TurnEvent, { type: 'notice' | 'error' }>;

export interface StoredNotice extends Pick<NoticeEvent, 'type' | 'code' | 'message'> {
  /** How many entries of the chat come before it. */
  position: number;
  at: number;
}

/** Past the limit, the oldest notice goes before any error does. */
export function withNotice(
  notices: readonly StoredNotice[],
  { type, code, message }: NoticeEvent,
  position: number,
): StoredNotice[] {
  const added = { type, code, message: cut(message, MESSAGE_CHARS), position, at: Date.now() };
  if (notices.length < KEPT_NOTICES) return [...notices, added];
  const oldestNotice = notices.findIndex((notice) => notice.type === 'notice');
  return [...notices.toSpliced(Math.max(oldestNotice, 0), 1), added];
}

/** When a chat is cut, the notices of what is dropped move back to `position`. */
export function rewindNotices(notices: StoredNotice[] | undefined, position: number): void {
  for (const notice of notices ?? []) notice.position = Math.min(notice.position, position);
}
