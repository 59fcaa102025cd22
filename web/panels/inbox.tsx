import { useEffect, useId, useState } from 'preact/hooks';
import { hasWarning, type InboxItem } from '../../src/sdk/client/index.ts';
import { readable } from '../../src/util/text.ts';
import { Artifact } from '../chat/artifact.tsx';
import { titlesOf } from '../chat/call-group.tsx';
import { CardReason } from '../chat/card-reason.tsx';
import { Markdown } from '../chat/markdown.tsx';
import type { PanelProps } from '../chat/menu.tsx';
import { Button, Callout } from '../ui/controls.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { usePanelContext } from './context.ts';
import { dateAndTime } from './dates.ts';
import { List } from './list.tsx';

const POLL_MS = 5000;
const LISTED_RUNS = 200;
const NAMED_TOOLS = 5;

function toolNames(calls: { tool: string; title?: string }[]): string {
  const tools = [...new Set(calls.map(({ tool, title }) => title ?? readable(tool)))];
  return tools.slice(0, NAMED_TOOLS).join(', ') + (tools.length > NAMED_TOOLS ? ', …' : '');
}

function Run({ run, onOpen }: { run: InboxItem } & PanelProps) {
  const { t } = usePanelContext();
  const id = useId();
  const { missing, error, withheld, failed_calls, paused_task } = run;
  const outcome = run.status === 'completed' && !run.whole ? 'incomplete' : run.status;
  const parked = outcome === 'needs_approval';
  // The text ends with a paragraph on each missing source, which is drawn as a warning instead.
  const answer = run.text.split('\n\n').filter((text) => !missing.some(({ message }) => text.endsWith(message)));
  const unknown = failed_calls.filter(({ status }) => status === 'unknown');
  const failed = failed_calls.filter((call) => !unknown.includes(call));
  // Calls that wait for the same reason share one warning.
  const warnings = new Map(run.pending_approvals.filter(hasWarning).map((call) => [call.explanation, call]));
  return (
    <li class="run" data-outcome={outcome}>
      <p class="facts muted">
        {run.unread && <span class="new">{t('new')}</span>}
        <span class="state">{t(`run.${outcome}`)}</span>
        {dateAndTime(run.finished_at ?? run.created_at)}
      </p>
      <h3 id={id} class="prompt" dir="auto">
        {run.prompt}
      </h3>
      {missing.map(({ source, title, message }) => (
        <Callout key={source} tone="warning">
          <Verbatim text={`${t('runMissing', { source: title ?? source })} ${message}`} />
        </Callout>
      ))}
      {error && <Callout tone="warning">{error.message}</Callout>}
      {unknown[0] && (
        <Callout tone="warning">
          <Verbatim text={`${toolNames(unknown)}: ${t('unknownAdvice')}`} />
        </Callout>
      )}
      {failed[0] && (
        <Callout tone={run.whole ? 'info' : 'warning'}>
          <Verbatim text={t('runFailedCalls', { tools: toolNames(failed) })} />
        </Callout>
      )}
      {paused_task && <Callout>{t('runPausedTask')}</Callout>}
      {answer[0] && <Markdown text={answer.join('\n\n')} />}
      {run.artifacts?.map((artifact) => (
        <Artifact key={artifact.id} artifact={artifact} />
      ))}
      {parked && (
        <p>
          <Verbatim text={t('runWaitsFor', { tools: titlesOf(run.pending_approvals) })} />
        </p>
      )}
      {parked && [...warnings.values()].map((call) => <CardReason key={call.toolCallId} call={call} />)}
      {withheld[0] && (
        <p class="muted">
          <Verbatim text={t('runWithheld', { tools: toolNames(withheld) })} />
        </p>
      )}
      <Button look={parked ? 'primary' : 'plain'} aria-describedby={id} onClick={() => onOpen(run.chat_id, run.prompt)}>
        {t(parked ? 'review' : 'continueInChat')}
      </Button>
    </li>
  );
}

/** Changes when a run has finished, or has been read in another tab. */
function useNews(): string {
  const { inbox } = usePanelContext().assistant.client;
  const [news, setNews] = useState('');
  useEffect(() => {
    async function look() {
      // A failed look shows no error, since the next one tries again.
      const { data: [run] = [], unread } = (await inbox.list({ limit: 1 }).catch(() => undefined)) ?? {};
      if (run) setNews(`${run.id} ${run.status} ${unread}`);
    }
    const poll = setInterval(() => document.hidden || look(), POLL_MS);
    return () => clearInterval(poll);
  }, []);
  return news;
}

export function Inbox({ onOpen }: PanelProps) {
  const { assistant, t } = usePanelContext();
  const { inbox } = assistant.client;
  // A run stays marked as new for as long as the inbox is open, although listing it marks it as read.
  const [newIds] = useState(new Set<string>());
  async function load() {
    const { data, next_cursor, unread } = await inbox.list({ limit: LISTED_RUNS });
    for (const run of data) if (run.unread) newIds.add(run.id);
    // Runs that are too old to be listed would otherwise count as unread for ever.
    if (unread > 0) await inbox.markRead(next_cursor ? undefined : data.map(({ id }) => id));
    return data.map((run) => ({ ...run, unread: newIds.has(run.id) }));
  }
  return (
    <List
      icon="inbox"
      empty={t('noRuns')}
      load={load}
      version={useNews()}
      row={(run) => <Run key={run.id} run={run} onOpen={onOpen} />}
    />
  );
}
