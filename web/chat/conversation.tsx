import { useMemo, useRef } from 'preact/hooks';
import { type ChatState, isWaiting, type Message, textOf, toolsOf } from '../../src/sdk/client/index.ts';
import { Button, Callout, IconButton } from '../ui/controls.tsx';
import { Deferred } from '../ui/deferred.tsx';
import { Icon } from '../ui/icon.tsx';
import { isBusy } from './assistant.ts';
import { useAutoScroll } from './auto-scroll.ts';
import { useChatContext } from './context.ts';
import { focusComposer } from './focus.ts';
import { loaders } from './loaders.ts';
import { Markdown } from './markdown.tsx';
import { type MessagePosition, MessageView } from './message.tsx';
import { OnDemand, useCode } from './on-demand.tsx';

/** The layout cost of a message part, in characters. An answer's Markdown counts its own cost. */
const PART_CHARS = 150;

function Welcome({ suggestions }: { suggestions: readonly string[] }) {
  const { assistant, t } = useChatContext();
  const greeting = assistant.config?.welcome_message;
  return (
    <div class="welcome">
      <span class="emblem">
        <Icon name="chat" />
      </span>
      <h3>{t('welcome')}</h3>
      {greeting && <Markdown text={greeting} />}
      <div class="suggestions">
        {suggestions.map((text) => (
          <Button
            key={text}
            onClick={(event) => {
              focusComposer(event);
              void assistant.send(text);
            }}
          >
            {text}
            <Icon name="chevron" />
          </Button>
        ))}
      </div>
    </div>
  );
}

function Entry({ message, position }: { message: Message; position: MessagePosition }) {
  return useMemo(
    () => (
      <div class={`message ${message.role}`}>
        <Deferred chars={message.parts.length * PART_CHARS + (message.role === 'user' ? textOf(message).length : 0)}>
          <MessageView message={message} position={position} />
        </Deferred>
      </div>
    ),
    [message, position],
  );
}

/** Whether the turn is running with no visible progress. */
function needsSpinner({ status, messages }: ChatState): boolean {
  const last = messages.at(-1);
  if (status !== 'running') return false;
  if (last?.role !== 'assistant' || last.parts.length === 0) return true;
  const type = last.parts.at(-1)?.type;
  return (type === 'tool' || type === 'artifact') && toolsOf(last).every((call) => call.result);
}

export function Conversation({ suggestions }: { suggestions: readonly string[] }) {
  const { assistant, t } = useChatContext();
  useCode(loaders.markdown);
  const { signIn } = assistant;
  const { state } = assistant.chat;
  const { messages, sending, status, notices } = state;
  const queued = sending.filter(({ id }) => !messages.some((message) => message.id === id));
  const last = messages.at(-1);
  const scroller = useRef<HTMLDivElement>(null);
  const question = queued.at(-1) ?? messages.findLast(({ role }) => role === 'user');
  const hasCards = toolsOf(last).some((call) => isWaiting(call) || call.question);
  const { scrolledAway, goToEnd } = useAutoScroll(scroller, question?.id, hasCards);
  const lastPosition = isBusy(state) ? 'live' : status === 'idle' && !assistant.error ? 'last' : 'earlier';

  return (
    <div class="conversation">
      <div ref={scroller} class="scroller" role="log" aria-live="off" aria-label={t('conversation')} tabIndex={0}>
        <div class="messages">
          {!last && status === 'idle' && state.loaded && <Welcome suggestions={suggestions} />}
          {[...messages, ...queued].map((message) => (
            <Entry key={message.id} message={message} position={message === last ? lastPosition : 'earlier'} />
          ))}
          {signIn?.connector && <Callout icon="check">{t('nowConnected', { name: signIn.connector.name })}</Callout>}
          {signIn?.error && <Callout tone="danger">{signIn.error.message}</Callout>}
          {notices.map(({ code, message }) => (
            <Callout key={message}>{t.code(`notice.${code}`, message)}</Callout>
          ))}
          {status === 'idle' &&
            assistant.config?.connectors &&
            notices.some(({ code }) => code === 'source_unauthorized') && (
              <OnDemand loader={loaders.connectors} view="reconnect" props={{}} />
            )}
          {(status === 'loading' || needsSpinner(state)) && (
            <p class="activity">
              <Icon name="spinner" />
              {t(status === 'loading' ? 'loading' : 'working')}
            </p>
          )}
        </div>
      </div>
      {scrolledAway && last && !hasCards && (
        <IconButton
          class="to-end"
          look="plain"
          icon="down"
          label={t('latest')}
          onClick={() => {
            goToEnd();
            scroller.current?.focus();
          }}
        />
      )}
    </div>
  );
}
