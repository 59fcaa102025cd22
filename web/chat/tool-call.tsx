import type { ComponentChildren } from 'preact';
import { type Outcome, outcomeOf } from '../../src/sdk/client/batches.ts';
import type { ToolPart } from '../../src/sdk/client/index.ts';
import { readable } from '../../src/util/text.ts';
import { Collapsible } from '../ui/collapsible.tsx';
import { Callout } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { asObject } from '../ui/json.ts';
import { Link } from '../ui/link.tsx';
import { Value } from '../ui/value.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { Arguments, Title, ToolSource } from './call-details.tsx';
import { useChatContext } from './context.ts';

const ICONS = {
  running: 'spinner',
  waiting: 'shield',
  ok: 'check',
  failed: 'failed',
  denied: 'denied',
  not_run: 'denied',
  unknown: 'warning',
} as const;

interface CallLineProps {
  outcome: Outcome;
  title: string;
  call?: ToolPart;
  children: ComponentChildren;
}

/** The line that stands for a folded call, or for a group of them. */
export function CallLine({ outcome, title, call, children }: CallLineProps) {
  const { t } = useChatContext();
  return (
    <>
      <Icon name={ICONS[outcome]} />
      <span class="line">
        <span class="title">
          <Title text={title} />
          {(call?.source?.kind === 'app' || call?.source?.kind === 'connector') && (
            <span class="muted">
              {' · '}
              <Verbatim text={call.source.name} />
            </span>
          )}
        </span>
        <span class="outcome">
          {children}
          {call?.result?.cutFrom && ` · ${t('resultCut')}`}
        </span>
      </span>
    </>
  );
}

/** Results that speak to the model, in tool names, cron expressions or of "the user". The call's line says enough. */
const isOnlyForModel = ({ toolName, result }: ToolPart) =>
  result?.status === 'ok'
    ? /^(search_agent_tools|(create|list|cancel)_scheduled_tasks?)$/.test(toolName)
    : result?.status === 'denied' || result?.refusal;

/** What a call unfolds to. */
export function CallFacts({ call }: { call: ToolPart }) {
  const { source } = call;
  const result = isOnlyForModel(call) ? undefined : call.result;
  const { t } = useChatContext();
  const error = result?.status === 'ok' ? undefined : asObject(result?.output).error;
  return (
    <>
      <ToolSource source={source} />
      {Object.keys(call.input).length > 0 && <p class="label">{t('arguments')}</p>}
      <Arguments call={call} />
      {result && <p class="label">{t('result')}</p>}
      {result?.cutFrom && <Callout>{t('resultCutFrom', { length: result.cutFrom.toLocaleString() })}</Callout>}
      {result && (
        <div class="data">
          <Value value={error ?? result.output} titleOf={readable} />
        </div>
      )}
    </>
  );
}

/** A call as one line, which unfolds. */
export function ToolCall({ call }: { call: ToolPart }) {
  const { t } = useChatContext();
  const { result, progress } = call;
  const decision = call.decision ?? call.deciding;
  const outcome = outcomeOf(call);
  const summary = (
    <CallLine outcome={outcome} title={call.title} call={call}>
      {decision && decision !== 'deny' && `${t(`decided.${decision}`)} · `}
      {t(`outcome.${outcome}`)}
    </CallLine>
  );

  return (
    <div class="call" data-outcome={outcome}>
      <Collapsible class="tool" summary={summary}>
        <CallFacts call={call} />
      </Collapsible>
      {!result && progress && (
        <div class="progress muted">
          {progress.total ? (
            <progress aria-label={readable(call.title)} value={progress.progress} max={progress.total} />
          ) : null}
          {progress.message && <Verbatim text={progress.message} />}
        </div>
      )}
      {result?.refusal && <Callout>{t.code(`refusal.${result.refusal}`, t('refused'))}</Callout>}
      {outcome === 'unknown' && <Callout tone="warning">{t('unknownAdvice')}</Callout>}
      {result?.renderData && (
        <div class="links">
          {result.renderData.links.map(({ url, label }, index) => (
            <Link key={index} href={String(url)}>
              <Verbatim text={String(label)} />
            </Link>
          ))}
        </div>
      )}
    </div>
  );
}
