import { useEffect, useRef, useState } from 'preact/hooks';
import type { Conversation, TimelineCall } from '../../../src/platform/conversations/views.ts';
import type { Json } from '../../../src/util/json.ts';
import { Button } from '../../ui/controls.tsx';
import { Icon } from '../../ui/icon.tsx';
import { Value } from '../../ui/value.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { path, urlOf } from '../api.ts';
import { count, duration, humanize } from '../format.ts';
import { auditHref } from '../operator/links.ts';
import { Code, DefinitionList, Status, statusLabel } from '../parts/facts.tsx';

/** A script can make a thousand calls. */
const CALLS_AT_FIRST = 20;

/** Whatever a visitor or a model wrote, as it was written. It is never drawn as Markdown, so it can hold no link. */
export function Text({ text }: { text: string }) {
  return (
    <p class="written" dir="auto">
      <Verbatim text={text} />
    </p>
  );
}

function Details({ chat, call }: { chat: Conversation; call: TimelineCall }) {
  const stored = (id: string, label: string) => (
    <a
      href={urlOf(path`/tenants/${chat.tenant_id}/visitors/${chat.visitor_id}/chats/${chat.id}/results/${id}`)}
      download={`${id}.json`}
    >
      <Verbatim text={label} />
    </a>
  );
  return (
    <DefinitionList
      of={{
        Source: call.source && <Verbatim text={`${call.source.name}, ${call.read_only ? 'read-only' : 'write'}`} />,
        Arguments: <Value value={call.arguments as Json} />,
        'On its card': call.details && <Text text={call.details.join('\n')} />,
        Clearance: call.clearance && statusLabel(call.clearance),
        Result: call.result !== undefined && <Value value={call.result as Json} />,
        'Cut from': call.cut_from && (
          <>
            {count(call.cut_from)} characters. {call.whole_kept && stored(call.id, 'Download all of it')}
          </>
        ),
        Showed: call.artifacts?.map(({ id, kind, title }) => (
          <p key={id}>{stored(id, `${humanize(kind)}: ${title}`)}</p>
        )),
        'Call ID': <Code text={call.id} />,
      }}
    />
  );
}

function Call({ chat, call, isLinked }: { chat: Conversation; call: TimelineCall; isLinked: boolean }) {
  const [open, setOpen] = useState(isLinked);
  const summary = useRef<HTMLElement>(null);
  useEffect(() => {
    if (isLinked) summary.current?.focus();
  }, [isLinked]);
  return (
    <div class="made-call">
      <details open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
        <summary ref={summary}>
          <Icon name="chevron" />
          <Code text={call.tool} />
          <Status of={call.outcome} />
          {call.duration_ms !== undefined && <span class="muted">{duration(call.duration_ms)}</span>}
        </summary>
        {open && <Details chat={chat} call={call} />}
      </details>
      {call.explanation && (
        <p class="why">
          <strong>Asked because: </strong>
          {humanize(call.asked_because ?? '')}. Its card said “<Verbatim text={call.explanation} />”
          {call.decision && ` The visitor chose ${statusLabel(call.decision)}.`}
        </p>
      )}
      {call.view_id && (
        <p class="why">
          It showed a view, whose own calls are in{' '}
          <a href={auditHref({ tenant_id: chat.tenant_id, visitor_id: chat.visitor_id })}>the audit record</a>.
        </p>
      )}
      {call.error && call.decision !== 'deny' && (
        <p class="why">
          <strong>{call.outcome === 'failed' ? 'Failed: ' : 'Why: '}</strong>
          <Verbatim text={call.error} />
        </p>
      )}
    </div>
  );
}

/** Of many calls, the first few and all that went wrong are shown at once. */
export function Calls({ chat, calls, linkedId }: { chat: Conversation; calls: TimelineCall[]; linkedId?: string }) {
  const [showsAll, setShowsAll] = useState(false);
  const shown = calls.filter(
    ({ id, outcome }, index) => showsAll || index < CALLS_AT_FIRST || outcome !== 'ok' || id === linkedId,
  );
  return (
    <>
      {shown.map((call) => (
        <Call key={call.id} chat={chat} call={call} isLinked={call.id === linkedId} />
      ))}
      {shown.length < calls.length && (
        <div class="row">
          <Button onClick={() => setShowsAll(true)}>Show all {count(calls.length)} calls</Button>
        </div>
      )}
    </>
  );
}
