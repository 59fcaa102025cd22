import { useState } from 'preact/hooks';
import { byOutcome } from '../../src/sdk/client/batches.ts';
import type { ToolPart } from '../../src/sdk/client/index.ts';
import { readable } from '../../src/util/text.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { Button, Callout } from '../ui/controls.tsx';
import { useChatContext } from './context.ts';
import { CallFacts, CallLine, ToolCall } from './tool-call.tsx';

const PAGE_CALLS = 40;

/** Each title once, with the number of its calls. */
export function titlesOf(calls: readonly { title: string }[]): string {
  const counts = new Map<string, number>();
  for (const { title } of calls) counts.set(title, (counts.get(title) ?? 0) + 1);
  return [...counts].map(([title, count]) => readable(title) + (count > 1 ? ` × ${count}` : '')).join(', ');
}

/** Many calls folded into one line with their counts: those of a script, or those that the model made in a row. */
export function CallGroup({ script, calls }: { script?: ToolPart; calls: ToolPart[] }) {
  const { t } = useChatContext();
  const [shown, setShown] = useState(PAGE_CALLS);
  const outcomes = byOutcome(calls);
  const count = (wanted: string) => outcomes.find(([outcome]) => outcome === wanted)?.[1].length ?? 0;
  const open = count('running') + count('waiting');
  // A script can catch its calls' errors and end well, so a green tick takes more than its own result.
  const own = script && (script.result?.status ?? 'running');
  const outcome =
    (['running', 'waiting'] as const).find(count) ?? (own === 'ok' || !own ? outcomes[0]?.[0] : own) ?? 'ok';
  // Beside calls that had a card, the reads are counted apart, so that "done" matches what was approved.
  const others = calls.some((call) => call.reason)
    ? calls.filter((call) => !call.reason && call.result?.status === 'ok')
    : [];
  const counts = byOutcome(calls.filter((call) => !others.includes(call))).map(([name, { length }]) =>
    t(`count.${name}`, { count: length }),
  );
  if (others[0]) counts.push(t('count.other', { count: others.length }));
  if (script?.result && own !== 'ok') counts.unshift(t(`outcome.${script.result.status}`));
  const refusal = calls.find((call) => call.result?.refusal)?.result?.refusal;

  return (
    <div class="call group" data-outcome={outcome}>
      <Collapsible
        class="tool"
        summary={
          <CallLine outcome={outcome} title={script?.title ?? titlesOf(calls)} call={script}>
            {counts.join(' · ')}
          </CallLine>
        }
      >
        {script && <CallFacts call={script} />}
        {outcomes
          .flatMap(([, found]) => found)
          .slice(0, shown)
          .map((call) => (
            <ToolCall key={call.toolCallId} call={call} />
          ))}
        {calls.length > shown && (
          <Button look="quiet" onClick={() => setShown(shown + PAGE_CALLS)}>
            {t('showMore')}
          </Button>
        )}
      </Collapsible>
      {outcome === 'running' && open > 0 && (
        <div class="progress">
          <progress aria-label={t('working')} value={calls.length - open} max={calls.length} />
        </div>
      )}
      {refusal && <Callout>{t.code(`refusal.${refusal}`, t('refused'))}</Callout>}
      {count('unknown') > 0 && <Callout tone="warning">{t('unknownCalls', { count: count('unknown') })}</Callout>}
    </div>
  );
}
