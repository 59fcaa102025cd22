import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import type { Conversation, Feedback, TimelineItem } from '../../../src/platform/conversations/views.ts';
import { Collapsible } from '../../ui/collapsible.tsx';
import { Button, Callout } from '../../ui/controls.tsx';
import { Icon } from '../../ui/icon.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { count, dollars, duration } from '../format.ts';
import { Code, Status, Time } from '../parts/facts.tsx';
import { Section } from '../parts/page.tsx';
import { Calls, Text } from './calls.tsx';
import { Rated } from './marks.tsx';

/** A long chat is drawn from its end, this many items at a time. */
const ITEMS_AT_ONCE = 200;

type Item<Type> = TimelineItem & { type: Type };

function Byline({ who, facts = [], children }: { who: string; facts?: unknown[]; children?: ComponentChildren }) {
  return (
    <div class="byline">
      <strong>{who}</strong>
      {children}
      <span class="muted">{facts.filter(Boolean).join(' · ')}</span>
    </div>
  );
}

function Folded({ label, text }: { label: string; text?: string | null }) {
  if (!text) return null;
  return (
    <Collapsible class="aside" summary={label}>
      <Text text={text} />
    </Collapsible>
  );
}

function Message({ message }: { message: Item<'message'> }) {
  return (
    <>
      <Byline who="Visitor">
        <span class="muted">{message.created_at && <Time at={message.created_at} />}</span>
      </Byline>
      {message.text && <Text text={message.text} />}
      {message.files.map(({ name }, index) => (
        <p key={index} class="muted">
          <Icon name="clip" /> <Verbatim text={name} />
        </p>
      ))}
      <Folded label="Page" text={message.page_context} />
      <Folded label="From views" text={message.from_views?.join('\n\n')} />
    </>
  );
}

function Step({ step, isFirst }: { step: Item<'step'>; isFirst: boolean }) {
  const { prompt_tokens, completion_tokens, cached_tokens, duration_ms, first_token_ms } = step;
  const cached = cached_tokens ? ` (${count(cached_tokens)} cached)` : '';
  const facts = [
    step.model,
    prompt_tokens !== null && `${count(prompt_tokens)} tokens in${cached}, ${count(completion_tokens ?? 0)} out`,
    step.cost_usd !== null && dollars(step.cost_usd),
    duration_ms !== null && duration(duration_ms),
    step.text && first_token_ms !== null && `began after ${duration(first_token_ms)}`,
  ];
  return (
    <>
      <Byline who="Assistant" facts={facts}>
        {step.status !== 'complete' && <Status of={step.status === 'length' ? 'cut_off' : step.status} />}
      </Byline>
      <Folded label={isFirst ? 'Instructions' : 'Instructions, which changed'} text={step.instructions} />
      <Folded label="Reasoning" text={step.reasoning} />
      {step.text && <Text text={step.text} />}
      {step.citations.map(({ ref, title }) => (
        <p key={ref} class="muted">
          <Code text={`[^${ref}]`} /> <Verbatim text={title} />
        </p>
      ))}
    </>
  );
}

function Verdict({ feedback: { rating, comment, created_at } }: { feedback: Feedback }) {
  return (
    <div class={`verdict ${rating}`}>
      <div class="byline">
        <Rated rating={rating} />
        <span class="muted">
          <Time at={created_at} />
        </span>
      </div>
      {comment && <Text text={comment} />}
    </div>
  );
}

export function Timeline({ chat, callId }: { chat: Conversation; callId?: string }) {
  const { timeline } = chat;
  const [start, setStart] = useState(() => {
    const linked = timeline.findIndex((item) => 'calls' in item && item.calls.some(({ id }) => id === callId));
    return Math.max(0, Math.min(timeline.length - ITEMS_AT_ONCE, linked < 0 ? timeline.length : linked));
  });
  const answerEnds = new Map(timeline.flatMap((item, index) => ('calls' in item ? [[item.message_id, index]] : [])));
  const feedbackAt = new Map(chat.feedback.map((given) => [answerEnds.get(given.message_id), given]));
  const replaced = chat.feedback.filter(({ message_id }) => !answerEnds.has(message_id));
  const firstInstructed = timeline.findIndex((item) => item.type === 'step' && item.instructions);

  function contentOf(item: TimelineItem, index: number) {
    if (item.type === 'message') return <Message message={item} />;
    if (item.type === 'step') return <Step step={item} isFirst={index === firstInstructed} />;
    if (item.type === 'calls') return <Byline who={item.parent_call_id ? 'The script’s calls' : 'Direct calls'} />;
    return (
      <Callout tone={item.type === 'error' ? 'warning' : 'info'}>
        {item.type === 'error' && <strong>The turn failed. </strong>}
        <Verbatim text={item.message} /> <Code text={item.code} /> · <Time at={item.created_at} />
      </Callout>
    );
  }

  return (
    <>
      {start > 0 && (
        <div class="row">
          <Button onClick={() => setStart(Math.max(0, start - ITEMS_AT_ONCE))}>Show earlier messages</Button>
        </div>
      )}
      <ol class="timeline" aria-label="Timeline">
        {timeline.map((item, index) => {
          const feedback = feedbackAt.get(index);
          return (
            index >= start && (
              <li key={index} data-type={item.type}>
                {contentOf(item, index)}
                {'calls' in item && <Calls chat={chat} calls={item.calls} linkedId={callId} />}
                {feedback && <Verdict feedback={feedback} />}
              </li>
            )
          );
        })}
      </ol>
      {replaced.length > 0 && (
        <Section title="Rated answers that were replaced" about="The visitor then retried, or edited their message.">
          <ol class="timeline">
            {replaced.map((feedback) => (
              <li key={feedback.message_id} data-type="step">
                <Text text={feedback.answer} />
                <Verdict feedback={feedback} />
              </li>
            ))}
          </ol>
        </Section>
      )}
    </>
  );
}
