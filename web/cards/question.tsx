import { useId, useState } from 'preact/hooks';
import type { ClientError, Field, QuestionAnswer, QuestionView } from '../../src/sdk/client/index.ts';
import { ToolSource } from '../chat/call-details.tsx';
import { focusNextCard } from '../chat/focus.ts';
import { Button, Callout } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { Link } from '../ui/link.tsx';
import { useCardContext } from './context.ts';
import { FieldInput, readField } from './question-field.tsx';

/** A server's question. Turnpike supplies the heading and source; the rest is the server's, shown as plain text. */
export function QuestionCard({ question }: { question: QuestionView }) {
  const { assistant, t } = useCardContext();
  const id = useId();
  const [sending, setSending] = useState(false);
  const [problem, setProblem] = useState('');
  const fields: Field[] = question.mode === 'form' ? question.fields : [];

  function answer(event: Event, given: QuestionAnswer) {
    if (sending) return;
    const card = (event.currentTarget as Element).closest<HTMLElement>('.card');
    focusNextCard(event);
    setSending(true);
    assistant.chat.answer(question.questionId, given).catch(({ code, message }: ClientError) => {
      setSending(false);
      setProblem(t.code(`error.${code}`, message));
      card?.focus({ preventScroll: true });
    });
  }

  function onSubmit(event: Event) {
    event.preventDefault();
    const data = new FormData(event.currentTarget as HTMLFormElement);
    const values = fields.map((field, index) => [field.name, readField(field, data.getAll(`f${index}`) as string[])]);
    answer(event, { action: 'accept', content: Object.fromEntries(values) });
  }
  // The second click of a double click would land on the next question.
  const ignoreDoubleClick = (event: MouseEvent) => event.detail > 1 && event.preventDefault();

  return (
    <form class="card question" part="card" aria-labelledby={id} tabIndex={-1} autocomplete="off" onSubmit={onSubmit}>
      <div id={id}>
        <p class="eyebrow">
          <Icon name="info" />
          {t('question')}
        </p>
        <ToolSource source={question.source} />
      </div>
      <p class="asked" dir="auto">
        {question.message}
      </p>
      {fields.map((field, index) => (
        <FieldInput key={index} field={field} name={`f${index}`} />
      ))}
      {question.mode === 'url' ? (
        <>
          <p class="data muted" dir="ltr">
            https://<strong>{question.host}</strong>
            {question.url.slice(`https://${question.host}`.length)}
          </p>
          <Link class="button primary" href={question.url}>
            {t('openLink', { host: question.host })}
          </Link>
        </>
      ) : (
        <p class="muted">{t('questionAdvice')}</p>
      )}
      {problem && <Callout tone="danger">{problem}</Callout>}
      <div class="choices">
        <Button type="submit" look={question.mode === 'url' ? 'plain' : 'primary'} onClick={ignoreDoubleClick}>
          {t(question.mode === 'url' ? 'linkDone' : 'sendAnswer')}
        </Button>
        <Button onClick={(event) => event.detail > 1 || answer(event, { action: 'decline' })}>{t('decline')}</Button>
      </div>
    </form>
  );
}
