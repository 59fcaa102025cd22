import type { ToolPart } from '../../src/sdk/client/index.ts';
import { Callout } from '../ui/controls.tsx';
import { Exact } from '../ui/exact.tsx';
import { Icon } from '../ui/icon.tsx';
import { asObject } from '../ui/json.ts';
import { Link } from '../ui/link.tsx';
import { Value } from '../ui/value.tsx';
import { Arguments, Origin } from './call-facts.tsx';
import { Fold } from './fold.tsx';
import { useShared } from './shared.ts';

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
  const { say } = useShared();
  const { result, progress, source } = call;
  const decision = call.decision ?? call.deciding;
  const outcome = result?.status ?? (decision === 'deny' ? 'denied' : 'running');
  const error = outcome === 'ok' ? undefined : asObject(result?.output).error;
  const summary = (
    <>
      <Icon name={ICONS[outcome]} />
      <span class="line">
        <span class="title">
          <Exact text={call.title} />
          {source?.kind === 'app' && (
            <span class="muted">
              {' · '}
              <Exact text={source.name} />
            </span>
          )}
        </span>
        <span class="outcome">
          {decision && decision !== 'deny' && `${say(`decided.${decision}`)} · `}
          {say(`outcome.${outcome}`)}
        </span>
      </span>
    </>
  );

  return (
    <div class="call" data-outcome={outcome}>
      <Fold class="tool" summary={summary}>
        <Origin source={source} tool={call.toolName} />
        <p class="label">{say('arguments')}</p>
        <Arguments input={call.input} />
        {result && <p class="label">{say('result')}</p>}
        {result && (
          <div class="data">
            <Value value={error ?? result.output} />
          </div>
        )}
      </Fold>
      {!result && progress && (
        <div class="progress muted">
          {progress.total ? <progress aria-label={call.title} value={progress.progress} max={progress.total} /> : null}
          {progress.message && <Exact text={progress.message} />}
        </div>
      )}
      {outcome === 'unknown' && <Callout tone="warning">{say('unknownAdvice')}</Callout>}
      {result?.renderData && (
        <div class="links">
          {result.renderData.links.map(({ url, label }, index) => (
            <Link key={index} href={String(url)}>
              <Exact text={String(label)} />
            </Link>
          ))}
        </div>
      )}
    </div>
  );
}
