import { ProviderError, pointsAtSettings } from '../../models/failure.ts';
import type { UserEntry } from '../chats/transcript.ts';
import { messagesOf } from './left-out.ts';
import { streamingStep } from './send-chat.ts';
import type { Turn } from './turn.ts';

/**
 * How far a failure points at what the chat holds. `filtered` and `refused` are the provider's verdicts on the request.
 * `failing` and `limited` more often pass, but some servers answer so to one chat for ever. `unrelated` seems to be
 * about something else, such as a closed connection or credit, but a large request can bring it about.
 */
export type Refusal = 'filtered' | 'refused' | 'failing' | 'limited' | 'unrelated';

/** Undefined for a failure that no change to the chat would mend, such as a wrong key or an overload. */
export function refusalOf(error: unknown): Refusal | undefined {
  if (!(error instanceof ProviderError)) return undefined;
  const { streamStatus, status = streamStatus, filtered, outage, retryAfterMs } = error.facts;
  if (filtered) return 'filtered';
  const namesSize = /token|size|large|long/i.test(error.explanation);
  if (error.code === 'rate_limited') return namesSize ? 'limited' : 'unrelated';
  if (error.code === 'insufficient_credits') return namesSize ? 'unrelated' : undefined;
  if (error.code === 'context_overflow') return 'refused';
  if (status === 404) return 'unrelated';
  if (error.code === 'overloaded' || pointsAtSettings(status)) return undefined;
  if (status === undefined) return outage ? 'unrelated' : 'failing';
  return status < 500 && retryAfterMs === undefined ? 'refused' : 'failing';
}

/** Whether text of the answer has been shown, after which the step cannot be asked for again. */
export const hasSpoken = (turn: Turn) => streamingStep(turn)?.parts.some((part) => part.type === 'text') ?? false;

/** Notes a refusal that ends the turn. What a filter blocked is not sent again. */
export function noteRefusal({ chat }: Turn, error: unknown): void {
  const latest = messagesOf(chat.window).at(-1);
  const refusal = refusalOf(error);
  if (!latest || !refusal) return;
  chat.memory.wasRefused = true;
  if (refusal === 'unrelated') return;
  latest.refusal = refusal === 'filtered' ? 'left_out' : 'suspected';
  chat.touch(latest);
}

/** Notes that the whole chat was accepted, which clears every suspect. */
export function noteAccepted({ chat }: Turn): void {
  if (!chat.memory.wasRefused) return;
  chat.memory.wasRefused = undefined;
  const messages = messagesOf(chat.window);
  for (const message of messages) {
    if (message.refusal !== 'suspected' && message !== messages.at(-1)) continue;
    message.refusal = undefined;
    chat.touch(message);
  }
}

/**
 * The exchanges to try leaving out, fewest first: those that were refused, then also the one before them, whose answer
 * no accepted request has held.
 */
export function suspectsIn({ chat }: Turn): UserEntry[][] {
  const earlier = messagesOf(chat.window)
    .slice(0, -1)
    .filter(({ refusal }) => refusal !== 'left_out');
  const refused = earlier.filter(({ refusal }) => refusal === 'suspected');
  const before = earlier.findLast(({ refusal }) => !refusal);
  return [...(refused.length > 0 ? [refused] : []), ...(before ? [[before, ...refused]] : [])];
}
