import type { ComponentChildren } from 'preact';
import { CONNECT_TOOL } from '../../src/protocol/connectors.ts';
import { BATCH_SIZE } from '../../src/sdk/client/batches.ts';
import { isWaiting, type Message, type ToolPart, textOf, toolsOf } from '../../src/sdk/client/index.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { Button, IconButton } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { Artifact } from './artifact.tsx';
import { blocksOf, type CardLayout } from './blocks.ts';
import { CallGroup } from './call-group.tsx';
import { Card, DecideAll } from './card.tsx';
import { Citations, withCitationLinks } from './citations.tsx';
import { useChatContext } from './context.ts';
import { Copy } from './copy.tsx';
import { Feedback } from './feedback.tsx';
import { SentFile } from './files.tsx';
import { focusComposer } from './focus.ts';
import { loaders } from './loaders.ts';
import { Markdown } from './markdown.tsx';
import { OnDemand } from './on-demand.tsx';
import { OwnText } from './own-message.tsx';
import { ToolCall } from './tool-call.tsx';

/** `live` is the answer being streamed, and `last` is the final message of an idle chat. */
export type MessagePosition = 'earlier' | 'live' | 'last';

const isConnectCard = (call: ToolPart) =>
  isWaiting(call) && call.toolName === CONNECT_TOOL && call.source?.kind === 'builtin';

/** A note if the answer is incomplete, its copy button, and the retry button of the last message. */
function Ending({ message, isLast }: { message: Message; isLast: boolean }): ComponentChildren {
  const { assistant, t } = useChatContext();
  const status = message.role === 'user' && isLast ? 'missing' : message.status;
  const note = status && status !== 'complete' && status !== 'streaming' && t(`answer.${status}`);
  const continues = status === 'missing' || status === 'interrupted' || status === 'max_steps';
  const text = textOf(message);
  function onClick(event: Event) {
    focusComposer(event);
    void assistant.chat.retry();
  }
  // Words that only lead up to a card are no answer yet.
  const isAnswer = status && status !== 'streaming' && text && (note || message.parts.at(-1)?.type !== 'tool');
  const isRatable = message.role === 'assistant' && isAnswer;
  if (!note && !isLast && !isRatable) return null;
  return (
    <div class="ending">
      {note && <span class="muted">{note}</span>}
      {isLast && continues && <Button onClick={onClick}>{t(status === 'max_steps' ? 'continue' : 'retry')}</Button>}
      {(isRatable || (isLast && !continues && text)) && <Copy text={() => text} />}
      {isLast && !continues && <IconButton icon="retry" label={t('regenerate')} onClick={onClick} />}
      {isRatable && <Feedback key={message.id} message={message} />}
    </div>
  );
}

export function MessageView({ message, position }: { message: Message; position: MessagePosition }) {
  const { assistant, t } = useChatContext();
  const { role, parts } = message;
  const sent = assistant.sentFiles.get(message.id);
  const waiting = toolsOf(message).filter((call) => isWaiting(call) && !isConnectCard(call));
  let cards: CardLayout = 'each';
  // Unticked rows stay on a batch card when few are left, since their own cards would not show that.
  if (waiting.length >= BATCH_SIZE || waiting.some((call) => assistant.unticked.has(call.toolCallId))) cards = 'batch';
  // After a reload, an approved call looks as if it waits until it is sent. Its card's Reject would come too late.
  if (position === 'live' && toolsOf(message).filter((call) => call.reason).length >= BATCH_SIZE) cards = 'none';
  return (
    <>
      <span class="visually-hidden">{t(role === 'user' ? 'you' : 'heading')}: </span>
      {blocksOf(message, cards).map((part) => {
        const { key } = part;
        if (part.type === 'group') return <CallGroup key={key} script={part.script} calls={part.calls} />;
        if (part.type === 'view')
          return (
            <OnDemand key={key} loader={loaders.views} view="serverView" props={{ id: part.id, call: part.call }} />
          );
        if (part.type === 'artifact') return <Artifact key={part.id} artifact={part} />;
        if (part.type === 'tool') {
          if (isConnectCard(part)) return null;
          const { question } = part;
          if (question)
            return <OnDemand key={question.questionId} loader={loaders.cards} view="question" props={{ question }} />;
          return isWaiting(part) && cards === 'each' ? (
            <Card key={key} call={part} waiting={waiting} />
          ) : (
            <ToolCall key={key} call={part} />
          );
        }
        if (part.type === 'file') return <SentFile key={key} part={part} url={sent?.[Number(key)]?.url} />;
        if (role === 'user') return <OwnText key={part.text} id={message.id} text={part.text} />;
        const streaming = position === 'live' && message.status === 'streaming' && key === parts.length - 1;
        const text = (
          <Markdown key={key} text={withCitationLinks(part.text, message.citations, streaming)} streaming={streaming} />
        );
        if (part.type === 'text') return text;
        const summary = [streaming && <Icon key="icon" name="spinner" />, t(streaming ? 'thinking' : 'reasoning')];
        return (
          <Collapsible key={key} class="reasoning" summary={summary}>
            {text}
          </Collapsible>
        );
      })}
      {message.citations && <Citations citations={message.citations} />}
      {toolsOf(message)
        .filter(isConnectCard)
        .map((call) => (
          <OnDemand key={call.toolCallId} loader={loaders.connectors} view="card" props={{ call }} />
        ))}
      {cards === 'batch' && <OnDemand loader={loaders.cards} view="batch" props={{ calls: waiting }} />}
      {cards === 'each' && waiting.length > 1 && <DecideAll calls={waiting} />}
      <Ending message={message} isLast={position === 'last'} />
    </>
  );
}
