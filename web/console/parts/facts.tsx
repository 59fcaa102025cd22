import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { IconButton } from '../../ui/controls.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { path } from '../api.ts';
import { humanize, NONE } from '../format.ts';

const TONES = {
  success: ['published', 'active', 'installed', 'ok', 'completed', 'signing', 'healthy'],
  warning: [
    'in_review',
    'writes_paused',
    'paused',
    'waiting',
    'needs_approval',
    'unknown',
    'degraded',
    'changed',
    'incomplete',
  ],
  danger: ['suspended', 'failed', 'dropped', 'given_up', 'failing'],
};

export const statusLabel = (code: string): string =>
  ({ ok: 'OK', denied: 'Rejected', deny: 'Reject' })[code] ?? humanize(code);

export function Status({ of }: { of: string }) {
  const [tone = ''] = Object.entries(TONES).find(([, codes]) => codes.includes(of)) ?? [];
  return <span class={`status ${tone}`}>{statusLabel(of)}</span>;
}

export function Time({ at }: { at: string | null }) {
  if (!at) return NONE;
  const date = new Date(at);
  const thisYear = date.getFullYear() === new Date().getFullYear();
  const day = { month: 'short', day: 'numeric', year: thisYear ? undefined : 'numeric' } as const;
  return (
    <time dateTime={at} title={at}>
      {date.toLocaleString(undefined, { ...day, hour: 'numeric', minute: '2-digit' })}
    </time>
  );
}

export function Code({ text }: { text: string }) {
  return (
    <code>
      <Verbatim text={text} />
    </code>
  );
}

export function TenantLink({ id, name, tab }: { id: string; name?: string | null; tab?: string }) {
  return (
    <a href={tab ? path`#/tenants/${id}/${tab}` : path`#/tenants/${id}`}>
      <Verbatim text={name ?? id} />
    </a>
  );
}

/** Text with a copy button. A click also selects it all, since a page over plain http has no clipboard API. */
export function Copyable({ label, text }: { label: string; text: string }) {
  const [copied, setCopied] = useState(false);
  return (
    <span class="copyable">
      <code>{text}</code>
      {isSecureContext && (
        <IconButton
          icon={copied ? 'check' : 'copy'}
          label={copied ? 'Copied' : `Copy ${label}`}
          onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
          onBlur={() => setCopied(false)}
        />
      )}
    </span>
  );
}

/** Entries without a value are left out. */
export function DefinitionList({
  of,
  look = 'facts',
}: {
  of: Record<string, ComponentChildren>;
  look?: 'facts' | 'figures';
}) {
  return (
    <dl class={look}>
      {Object.entries(of).map(([name, value]) =>
        value ? (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}
