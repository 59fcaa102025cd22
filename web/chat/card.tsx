import { useId, useState } from 'preact/hooks';
import { type Decision, hasWarning, type ToolPart } from '../../src/sdk/client/index.ts';
import { Button, Callout } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { Arguments, ToolSource } from './call-details.tsx';
import { CardReason } from './card-reason.tsx';
import { useChatContext } from './context.ts';
import { focusComposer, focusNextCard } from './focus.ts';

function useDecide(calls: ToolPart[], passFocus: (event: Event) => void) {
  const { chat } = useChatContext().assistant;
  return (decision: Decision) => (event: MouseEvent) => {
    // A decided card folds up, and the second click of a double click would land on the next one.
    if (event.detail > 1) return;
    passFocus(event);
    void chat.decide(
      calls.map((call) => call.toolCallId),
      decision,
    );
  };
}

export function Card({ call, waiting }: { call: ToolPart; waiting: ToolPart[] }) {
  const { t } = useChatContext();
  const id = useId();
  const decide = useDecide([call], focusNextCard);
  const { choices = [], source } = call;
  const choice = (decision: Decision, look: 'primary' | 'plain' | 'quiet') =>
    choices.includes(decision) && (
      <Button look={look} onClick={decide(decision)}>
        {t(decision === 'always_allow' && source?.kind === 'app' ? 'alwaysAllowApp' : `choice.${decision}`)}
      </Button>
    );

  return (
    <div class="card" part="card" role="group" aria-labelledby={id} tabIndex={-1}>
      <div id={id}>
        <p class="eyebrow">
          <Icon name="shield" />
          {t('approvalNeeded')}
          {waiting.length > 1 && (
            <span class="count">{t('cardNumber', { number: waiting.indexOf(call) + 1, count: waiting.length })}</span>
          )}
        </p>
        <h3>
          <Verbatim text={call.title} />
        </h3>
        <ToolSource source={source} tool={call.toolName} />
      </div>
      <Arguments input={call.input} />
      {call.details?.map((line) => (
        <p key={line}>
          <Verbatim text={line} />
        </p>
      ))}
      <div class="hidden-characters">
        <Callout tone="warning">{t('hiddenCharacters')}</Callout>
      </div>
      <CardReason call={call} />
      <div class="choices">
        {choice('approve', hasWarning(call) ? 'plain' : 'primary')}
        {choice('deny', 'plain')}
      </div>
      <div class="grant-choices">
        {choice('approve_for_chat', 'quiet')}
        {choice('approve_for_task', 'quiet')}
        {choice('always_allow', 'quiet')}
      </div>
    </div>
  );
}

/** Decides the cards that are on screen, and none that comes later. Cards with a warning take a second click. */
export function DecideAll({ calls }: { calls: ToolPart[] }) {
  const { t } = useChatContext();
  const decide = useDecide(calls, focusComposer);
  const warned = calls.filter(hasWarning);
  const warnedIds = warned.map((call) => call.toolCallId).join();
  const [pointedOut, setPointedOut] = useState<string>();
  const confirming = pointedOut === warnedIds;
  return (
    <div class="decide-all">
      <span class="muted">{t('waitingCards', { count: calls.length })}</span>
      <Button onClick={warned.length > 0 ? () => setPointedOut(warnedIds) : decide('approve')}>
        {t('approveAll')}
      </Button>
      <Button onClick={decide('deny')}>{t('denyAll')}</Button>
      {confirming && (
        <Callout tone="danger" action={<Button onClick={decide('approve')}>{t('approveAnyway')}</Button>}>
          {t('warnedCards', { number: warned.length, count: calls.length })}
        </Callout>
      )}
    </div>
  );
}
