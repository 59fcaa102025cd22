import { useRef, useState } from 'preact/hooks';
import type { ClientError, Message, Rating } from '../../src/sdk/client/index.ts';
import { Callout, IconButton, isComposing } from '../ui/controls.tsx';
import { useChatContext } from './context.ts';

const COMMENT_CHARS = 2000;

/** Thumbs for an answer. A rating is sent at once, and a comment can then be added to it. */
export function Feedback({ message: { id, feedback } }: { message: Message }) {
  const { assistant, t } = useChatContext();
  const thumbs = useRef<HTMLSpanElement>(null);
  const [stage, setStage] = useState<'closed' | 'commenting' | 'thanked'>('closed');
  const [sending, setSending] = useState(false);
  const [problem, setProblem] = useState('');

  async function send(rating: Rating | null, comment: string | undefined, next: typeof stage) {
    if (sending) return;
    setSending(true);
    setProblem('');
    await assistant.rate(id, rating, comment).then(
      () => setStage(next),
      ({ code, message }: ClientError) => setProblem(`${t('feedbackFailed')} ${t.code(`error.${code}`, message)}`),
    );
    setSending(false);
  }

  /** The form is about to be removed, and would take the focus with it. */
  const focusThumb = () => thumbs.current?.querySelector<HTMLElement>('[aria-pressed="true"]')?.focus();

  function onSubmit(event: SubmitEvent & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    focusThumb();
    void send(feedback?.rating ?? null, String(new FormData(event.currentTarget).get('comment')), 'thanked');
  }

  function close() {
    focusThumb();
    setStage('closed');
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'Escape' || isComposing(event)) return;
    event.stopPropagation();
    close();
  }

  const thumb = (rating: Rating) => {
    const isChosen = feedback?.rating === rating;
    return (
      <IconButton
        icon="thumb"
        class={`thumb-${rating}`}
        label={t(rating === 'up' ? 'rateUp' : 'rateDown')}
        aria-pressed={isChosen}
        // The second click of a double click would take the rating back.
        onClick={({ detail }) =>
          detail > 1 || send(isChosen ? null : rating, undefined, isChosen ? 'closed' : 'commenting')
        }
      />
    );
  };

  return (
    <div class="feedback" part="feedback">
      <span ref={thumbs} class="thumbs">
        {thumb('up')}
        {thumb('down')}
      </span>
      <span class="muted" aria-live="polite">
        {stage === 'thanked' && t('feedbackThanks')}
      </span>
      {stage === 'commenting' && feedback && (
        <form autocomplete="off" onSubmit={onSubmit} onKeyDown={onKeyDown}>
          <input
            name="comment"
            dir="auto"
            maxLength={COMMENT_CHARS}
            aria-label={t('comment')}
            placeholder={t(feedback.rating === 'up' ? 'commentUp' : 'commentDown')}
            // With the composer below it, the field could open out of sight.
            ref={scrollIntoView}
          />
          <IconButton type="submit" icon="check" label={t('sendComment')} aria-disabled={sending} />
          <IconButton icon="close" label={t('noComment')} onClick={close} />
        </form>
      )}
      {problem && <Callout tone="danger">{problem}</Callout>}
    </div>
  );
}

function scrollIntoView(field: HTMLElement | null): void {
  field?.scrollIntoView({ block: 'nearest' });
}
