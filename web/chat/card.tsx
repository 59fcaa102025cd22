import { useId, useState } from 'preact/hooks';
import { type Decision, hasWarning, type ToolPart } from '../../src/sdk/client/index.ts';
import { Button, Callout } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { Arguments, Details, Title, ToolSource } from './call-details.tsx';
import { CardReason } from './card-reason.tsx';
import { useChatContext } from './context.ts';
import { focusComposer, focusNextCard } from './focus.ts';

const GRANTS = ['approve_for_chat', 'approve_for_task', 'always_allow'] as const;

function useDecide(calls: ToolPart[], passFocus: (event: Event) => void, onDecide?: (decision: Decision) => void) {
  const { chat } = useChatContext().assistant;
  return (decision: Decision) => (event: MouseEvent) => {
    // A decided card folds up, and the second click of a double click would land on the next one.
    if (event.detail > 1) return;
    passFocus(event);
    if (onDecide) return onDecide(decision);
    void chat.decide(
      calls.map((call) => call.toolCallId),
      decision,
    );
  };
}

interface ChoicesProps {
  call: ToolPart;
  decide(decision: Decision): (event: MouseEvent) => void;
}

function Choice({
  call,
  decide,
  decision,
  look,
}: ChoicesProps & { decision: Decision; look: 'primary' | 'plain' | 'quiet' }) {
  const { t } = useChatContext();
  return (
    call.choices?.includes(decision) && (
      <Button look={look} onClick={decide(decision)}>
        {t(decision === 'always_allow' && call.source?.kind === 'app' ? 'alwaysAllowApp' : `choice.${decision}`)}
      </Button>
    )
  );
}

export function GrantChoices(props: ChoicesProps) {
  return (
    <div class="grant-choices">
      {GRANTS.map((decision) => (
        <Choice key={decision} {...props} decision={decision} look="quiet" />
      ))}
    </div>
  );
}

interface WarnedCardsProps {
  calls: ToolPart[];
  decision: Decision;
  onConfirm(event: MouseEvent): void;
}

/** Asks for the second click that it takes to approve several calls, some with a warning. */
export function WarnedCards({ calls, decision, onConfirm }: WarnedCardsProps) {
  const { t } = useChatContext();
  const label = t(decision === 'approve' ? 'approveAnyway' : `choice.${decision}`);
  return (
    <Callout tone="danger" action={<Button onClick={onConfirm}>{label}</Button>}>
      {t('warnedCards', { number: calls.filter(hasWarning).length, count: calls.length })}
    </Callout>
  );
}

interface CardProps {
  call: ToolPart;
  waiting: ToolPart[];
  /** Takes the decision in place of the chat. */
  onDecide?(decision: Decision): void;
}

export function Card({ call, waiting, onDecide }: CardProps) {
  const { t } = useChatContext();
  const id = useId();
  const decide = useDecide([call], focusNextCard, onDecide);

  return (
    <div class="card" part="card" role="group" aria-labelledby={id} tabIndex={-1}>
      <div id={id}>
        <p class="eyebrow">
          <Icon name="shield" />
          {t('approvalNeeded')}
          {waiting.length > 1 && (
            <span class="count">
              {t('cardNumber', {
                number: waiting.findIndex((other) => other.toolCallId === call.toolCallId) + 1,
                count: waiting.length,
              })}
            </span>
          )}
        </p>
        <h3>
          <Title text={call.title} />
        </h3>
        <ToolSource source={call.source} />
      </div>
      {call.summary && (
        <p class="summary">
          <Verbatim text={call.summary} />
        </p>
      )}
      <Arguments call={call} />
      <Details call={call} />
      <div class="hidden-characters">
        <Callout tone="warning">{t('hiddenCharacters')}</Callout>
      </div>
      <CardReason call={call} />
      <div class="choices">
        <Choice call={call} decide={decide} decision="approve" look={hasWarning(call) ? 'plain' : 'primary'} />
        <Choice call={call} decide={decide} decision="deny" look="plain" />
      </div>
      <GrantChoices call={call} decide={decide} />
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
      {confirming && <WarnedCards calls={calls} decision="approve" onConfirm={decide('approve')} />}
    </div>
  );
}
