import type { ConversationSummary } from '../../../src/platform/conversations/views.ts';
import type { Rating } from '../../../src/protocol/histories.ts';
import { Status } from '../parts/facts.tsx';

export function Rated({ rating, times = 1 }: { rating: Rating; times?: number }) {
  if (times === 0) return null;
  return (
    <span class={`status ${rating === 'up' ? 'success' : 'danger'}`}>
      Rated {rating}
      {times > 1 && ` × ${times}`}
    </span>
  );
}

/** What makes a conversation worth a look. */
export function Marks({ chat }: { chat: ConversationSummary }) {
  return (
    <>
      <Rated rating="down" times={chat.rated_down} />
      <Rated rating="up" times={chat.rated_up} />
      {chat.failed && <span class="status warning">Has a failure</span>}
      {chat.channel !== 'chat' && <Status of={chat.channel} />}
    </>
  );
}
