import { setTimeout as sleep } from 'node:timers/promises';
import type { Visitor } from '../../platform/identity/visitor.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { findChat } from '../chats/histories.ts';
import { leaseChat } from '../chats/lease.ts';
import type { LeasedChat } from '../chats/leased-chat.ts';
import type { LiveTurn } from './live-turn.ts';
import type { PlainMessage, TurnRequest } from './request.ts';
import type { TurnServices } from './services.ts';
import { sendSignal } from './signals.ts';

const LEASE_RETRY_MS = 100;

/** What a new chat is named after. */
export function firstTextOf(
  { text, attachments = [] }: NonNullable<TurnRequest['message']>,
  earlier: PlainMessage[] = [],
): string {
  return earlier.find(({ role }) => role === 'user')?.text ?? (text || attachments.map(({ name }) => name).join(', '));
}

/** Waits for the chat's lease. A message stops a turn that has it in another process; a dead process's lease expires. */
export async function takeChat(
  { store, settings }: Pick<TurnServices, 'store' | 'settings'>,
  live: LiveTurn,
  visitor: Visitor,
  request: TurnRequest,
): Promise<LeasedChat | undefined> {
  const { leaseMs } = settings.limits;
  const lease = { store, visitor, chatId: request.chatId, channel: request.channel, holder: live.messageId, leaseMs };
  const firstCall = request.view ? undefined : request.calls?.[0]?.name;
  const firstText = request.message ? firstTextOf(request.message, request.earlier) : firstCall;
  // A stopped turn still waits for the write that it has sent.
  const deadline = Date.now() + leaseMs + settings.limits.host.callTimeoutMs;
  let stopped: string | null | undefined;
  for (;;) {
    const chat = await leaseChat(lease, firstText);
    if (chat !== 'busy') return chat === 'missing' ? undefined : chat;
    if (Date.now() > deadline || live.signal.aborted) {
      throw new TurnpikeError('chat_busy', 'Another turn is running in this chat. Try again when it has ended.');
    }
    const messageId = request.message && (await findChat(store.db, visitor, request.chatId))?.holder;
    if (messageId && messageId !== stopped) await sendSignal(store.db, { kind: 'stop', messageId });
    stopped = messageId;
    await sleep(LEASE_RETRY_MS);
  }
}
