import { BATCH_SIZE } from '../../src/sdk/client/batches.ts';
import { askingIn, type ChatState, isWaiting, textOf, toolsOf } from '../../src/sdk/client/index.ts';
import { cut, readable } from '../../src/util/text.ts';
import { isBusy } from './assistant.ts';
import { titlesOf } from './call-group.tsx';
import { useChatContext } from './context.ts';
import type { Translate } from './strings.ts';

const MAX_CHARS = 2000;

/** Strips the Markdown syntax that a screen reader would spell out. */
const spoken = (markdown: string) =>
  markdown.replace(/\]\([^()\s]*\)|^[ |:-]+$|^[#>]+|[*`|[\]]|~~/gm, (mark) => (mark === '|' ? ' ' : ''));

function outcomeOf({ messages, notices }: ChatState, t: Translate): string {
  const answer = messages.at(-1);
  if (answer?.role !== 'assistant') return '';
  const text = textOf(answer);
  const { status } = answer;
  const waiting = toolsOf(answer).filter(isWaiting);
  const cards = waiting.length < BATCH_SIZE ? waiting.map(({ title }) => readable(title)) : [titlesOf(waiting)];
  return [
    spoken(cut(text, MAX_CHARS)),
    text.length > MAX_CHARS && t('answerGoesOn'),
    status && status !== 'complete' && status !== 'streaming' && t(`answer.${status}`),
    ...notices.map(({ code, message }) => t.code(`notice.${code}`, message)),
    ...cards.map((title) => `${t('approvalNeeded')}: ${title}.`),
  ]
    .filter(Boolean)
    .join(' ');
}

/** Announces an answer to a screen reader once it is complete, not word by word. */
export function Announcer() {
  const { assistant, t } = useChatContext();
  const { ended, chat } = assistant;
  const busy = isBusy(chat.state) && t(chat.state.status === 'reconnecting' ? 'reconnecting' : 'working');
  const [asking] = askingIn(chat.state.messages);
  return (
    <div class="visually-hidden" role="status">
      {(asking && `${t('question')}: ${asking.source?.name}.`) || busy || (ended && outcomeOf(ended, t))}
    </div>
  );
}
