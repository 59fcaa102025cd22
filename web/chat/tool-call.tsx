import type { ToolPart } from '../../src/sdk/client/index.ts';
import { Callout } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { asObject } from '../ui/json.ts';
import { Link } from '../ui/link.tsx';
import { Value } from '../ui/value.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { Arguments, ToolSource } from './call-details.tsx';
import { Collapsible } from './collapsible.tsx';
import { useChatContext } from './context.ts';

const ICONS = {
  running: 'spinner',
  ok: 'check',
  failed: 'failed',
  denied: 'denied',
  not_run: 'denied',
  unknown: 'warning',
} as const;

/** A call that runs or has run, or whose card is closed. */
export function ToolCall({ call }: { call: ToolPart }) {
  const { t } = useChatContext();
  const { result, progress, source } = call;
  const decision = call.decision ?? call.deciding;
  const outcome = result?.status ?? (decision === 'deny' ? 'denied' : 'running');
  const error = outcome === 'ok' ? undefined : asObject(result?.output).error;
  const summary = (
    <>
      <Icon name={ICONS[outcome]} />
      <span class="line">
        <span class="title">
          <Verbatim text={call.title} />
          {source?.kind === 'app' && (
            <span class="muted">
              {' · '}
              <Verbatim text={source.name} />
            </span>
          )}
        </span>
        <span class="outcome">
          {decision && decision !== 'deny' && `${t(`decided.${decision}`)} · `}
          {t(`outcome.${outcome}`)}
        </span>
      </span>
    </>
  );

  return (
    <div class="call" data-outcome={outcome}>
      <Collapsible class="tool" summary={summary}>
        <ToolSource source={source} tool={call.toolName} />
        <p class="label">{t('arguments')}</p>
        <Arguments input={call.input} />
        {result && <p class="label">{t('result')}</p>}
        {result && (
          <div class="data">
            <Value value={error ?? result.output} />
          </div>
        )}
      </Collapsible>
      {!result && progress && (
        <div class="progress muted">
          {progress.total ? <progress aria-label={call.title} value={progress.progress} max={progress.total} /> : null}
          {progress.message && <Verbatim text={progress.message} />}
        </div>
      )}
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
