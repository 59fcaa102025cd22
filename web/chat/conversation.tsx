import { useMemo, useRef } from 'preact/hooks';
import { type ChatState, isWaiting, type Message, textOf, toolsOf } from '../../src/sdk/client/index.ts';
import { Button, Callout, IconButton } from '../ui/controls.tsx';
import { Gradual } from '../ui/gradual.tsx';
import { Icon } from '../ui/icon.tsx';
import { Markdown } from '../ui/markdown.tsx';
import { isBusy } from './assistant.ts';
import { focusComposer } from './focus.ts';
import { useFollowing } from './following.ts';
import { MessageView, type Place } from './message.tsx';
import { useShared } from './shared.ts';

/** What a part of a message costs to lay out, apart from an answer's Markdown, which is counted where it is drawn. */
const PART_CHARS = 150;

function Welcome({ suggestions }: { suggestions: readonly string[] }) {
  const { assistant, say } = useShared();
  const greeting = assistant.config?.welcome_message;
  return (
    <div class="welcome">
      <span class="emblem">
        <Icon name="chat" />
      </span>
      <h3>{say('welcome')}</h3>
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

function Entry({ message, place }: { message: Message; place: Place }) {
  return useMemo(
    () => (
      <div class={`message ${message.role}`}>
        <Gradual chars={message.parts.length * PART_CHARS + (message.role === 'user' ? textOf(message).length : 0)}>
          <MessageView message={message} place={place} />
        </Gradual>
      </div>
    ),
    [message, place],
  );
}

/** Whether the turn runs with nothing on screen to show for it. */
function seemsStill({ status, messages }: ChatState): boolean {
  const last = messages.at(-1);
  if (status !== 'running') return false;
  if (last?.role !== 'assistant' || last.parts.length === 0) return true;
  return last.parts.at(-1)?.type === 'tool' && toolsOf(last).every((call) => call.result);
}

export function Conversation({ suggestions }: { suggestions: readonly string[] }) {
  const { assistant, say } = useShared();
  const { state } = assistant.chat;
  const { messages, status, notices } = state;
  const last = messages.at(-1);
  const scroller = useRef<HTMLDivElement>(null);
  const question = messages.findLast(({ role }) => role === 'user');
  const hasCards = toolsOf(last).some((call) => isWaiting(call) || call.question);
  const { away, goToEnd } = useFollowing(scroller, question?.id, hasCards);
  const lastPlace = isBusy(state) ? 'live' : status === 'idle' && !assistant.error ? 'last' : 'earlier';

  return (
    <div class="conversation">
      <div ref={scroller} class="scroller" role="log" aria-live="off" aria-label={say('conversation')} tabIndex={0}>
        <div class="messages">
          {!last && status === 'idle' && <Welcome suggestions={suggestions} />}
          {messages.map((message) => (
            <Entry key={message.id} message={message} place={message === last ? lastPlace : 'earlier'} />
          ))}
          {notices.map(({ code, message }) => (
            <Callout key={message}>{say.code(`notice.${code}`, message)}</Callout>
          ))}
          {(status === 'loading' || seemsStill(state)) && (
            <p class="activity">
              <Icon name="spinner" />
              {say(status === 'loading' ? 'loading' : 'working')}
            </p>
          )}
        </div>
      </div>
      {away && last && !hasCards && (
        <IconButton
          class="to-end"
          look="plain"
          icon="down"
          label={say('latest')}
          onClick={() => {
            goToEnd();
            scroller.current?.focus();
          }}
        />
      )}
    </div>
  );
}
