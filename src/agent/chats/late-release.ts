import { setTimeout as sleep } from 'node:timers/promises';
import type { TurnpikeError } from '../../util/errors.ts';
import type { LeasedChat } from './leased-chat.ts';

const ATTEMPTS = 60;
const ATTEMPTS_PER_LEASE = 15;

/**
 * Keeps trying to store a turn that ended while the database was away, so that a write whose reply came is not left
 * as unknown. It has no effect once another turn has taken the chat.
 */
export async function releaseLater(chat: LeasedChat, failure: unknown, leaseMs: number): Promise<void> {
  for (let attempt = 0; attempt < ATTEMPTS && (failure as TurnpikeError)?.code === 'store_unavailable'; attempt++) {
    await sleep(leaseMs / ATTEMPTS_PER_LEASE, undefined, { ref: false });
    failure = await chat.save({ release: true }).catch((error) => error);
  }
}
