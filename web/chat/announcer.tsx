import { askingIn, type ChatState, isWaiting, textOf, toolsOf } from '../../src/sdk/client/index.ts';
import { cut } from '../../src/util/text.ts';
import { isBusy } from './assistant.ts';
import { useShared } from './shared.ts';
import type { Wording } from './strings.ts';

const MAX_CHARS = 2000;

/** Without the marks that a screen reader would spell out. */
const spoken = (markdown: string) =>
  markdown.replace(/\]\([^()\s]*\)|^[ |:-]+$|^[#>]+|[*`|[\]]|~~/gm, (mark) => (mark === '|' ? ' ' : ''));

function outcomeOf({ messages, notices }: ChatState, say: Wording): string {
  const answer = messages.at(-1);
  if (answer?.role !== 'assistant') return '';
  const text = textOf(answer);
  const { status } = answer;
  return [
    spoken(cut(text, MAX_CHARS)),
    text.length > MAX_CHARS && say('answerGoesOn'),
    status && status !== 'complete' && status !== 'streaming' && say(`answer.${status}`),
    ...notices.map(({ code, message }) => say.code(`notice.${code}`, message)),
    ...toolsOf(answer).map((call) => isWaiting(call) && `${say('approvalNeeded')}: ${call.title}.`),
  ]
    .filter(Boolean)
    .join(' ');
}

/** Tells a screen reader of an answer once, when it is whole, and not of every word as it comes. */
export function Announcer() {
  const { assistant, say } = useShared();
  const { ended, chat } = assistant;
  const busy = isBusy(chat.state) && say(chat.state.status === 'reconnecting' ? 'reconnecting' : 'working');
  const [asking] = askingIn(chat.state.messages);
  return (
    <div class="unseen" role="status">
      {(asking && `${say('question')}: ${asking.source?.name}.`) || busy || (ended && outcomeOf(ended, say))}
    </div>
  );
}
