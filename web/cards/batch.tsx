import { useReducer, useState } from 'preact/hooks';
import { groupSimilar } from '../../src/sdk/client/batches.ts';
import { type Decision, hasWarning, type ToolPart } from '../../src/sdk/client/index.ts';
import { Title, ToolSource } from '../chat/call-details.tsx';
import { titlesOf } from '../chat/call-group.tsx';
import { GrantChoices, WarnedCards } from '../chat/card.tsx';
import { CardReason } from '../chat/card-reason.tsx';
import { focusNextCard } from '../chat/focus.ts';
import { Button, Callout } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { BatchTable } from './batch-table.tsx';
import { useCardContext } from './context.ts';

/** The tool's sentence for the first row. It stands for the other rows, whose arguments the table lists. */
function Summary({ rows }: { rows: ToolPart[] }) {
  const { t } = useCardContext();
  const sentence = rows[0]?.summary;
  if (!sentence) return null;
  const isShared = rows.every(({ summary }) => summary === sentence);
  return (
    <p class="summary">
      <Verbatim text={isShared ? sentence : t('firstOfMany', { count: rows.length, sentence })} />
    </p>
  );
}

/**
 * One card for many calls, with a table for each tool. A decision covers the rows on screen and rejects the unticked
 * ones. If a ticked row has a warning, it takes a second click.
 */
export function BatchCard({ calls }: { calls: ToolPart[] }) {
  const { assistant, t } = useCardContext();
  // The choice that awaits its second click. It lapses when a row comes, goes or is ticked.
  const [held, setHeld] = useState<{ rows: ToolPart[]; decision: Decision; tickedIds: string }>();
  const { unticked } = assistant;
  const [, render] = useReducer((renders: number, _: null) => renders + 1, 0);
  function tick(rows: ToolPart[], ticked: boolean) {
    assistant.tick(rows, ticked);
    render(null);
  }
  const isTicked = (call: ToolPart) => !unticked.has(call.toolCallId);
  const ticked = calls.filter(isTicked);
  const tickedIds = ticked.map((call) => call.toolCallId).join();
  const heldRows = held?.tickedIds === tickedIds ? held.rows.filter(isTicked) : [];
  const groups = groupSimilar(calls);

  const decide = (rows: ToolPart[], decision: Decision, confirmed?: boolean) => (event: MouseEvent) => {
    const chosen = rows.filter(isTicked);
    if (event.detail > 1 || (decision !== 'deny' && chosen.length === 0)) return;
    if (decision !== 'deny' && !confirmed && chosen.some(hasWarning)) return setHeld({ rows, decision, tickedIds });
    focusNextCard(event);
    void assistant.chat.decide(new Map(rows.map((call) => [call.toolCallId, isTicked(call) ? decision : 'deny'])));
  };

  return (
    <div class="card batch" part="card" role="group" aria-label={t('approvalNeeded')} tabIndex={-1}>
      <p class="eyebrow">
        <Icon name="shield" />
        {t('approvalNeeded')}
        <span class="count">{t('count.waiting', { count: calls.length })}</span>
      </p>
      {groups[1] && <Verbatim text={titlesOf(calls)} />}
      {groups.map((rows) => {
        const [first] = rows;
        return (
          <section key={first.toolCallId}>
            <div>
              <h3>
                <Title text={first.title} />
              </h3>
              <ToolSource source={first.source} />
            </div>
            <Summary rows={rows} />
            <CardReason call={first} />
            <BatchTable calls={rows} tick={tick} />
            <GrantChoices call={first} decide={(decision) => decide(rows, decision)} />
          </section>
        );
      })}
      <div class="choices">
        <div class="hidden-characters">
          <Callout tone="warning">{t('hiddenCharacters')}</Callout>
        </div>
        <Button
          look={ticked.some(hasWarning) ? 'plain' : 'primary'}
          aria-disabled={ticked.length === 0}
          onClick={decide(calls, 'approve')}
        >
          {t(ticked.length < calls.length ? 'approveSome' : 'approveCount', {
            count: ticked.length,
            rest: calls.length - ticked.length,
          })}
        </Button>
        <Button onClick={decide(calls, 'deny')}>{t('denyAll')}</Button>
        {held && heldRows[0] && (
          <WarnedCards calls={heldRows} decision={held.decision} onConfirm={decide(held.rows, held.decision, true)} />
        )}
      </div>
    </div>
  );
}
