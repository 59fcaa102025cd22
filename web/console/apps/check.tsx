import { useState } from 'preact/hooks';
import type { Check, Level, OfferedTool, Report } from '../../../src/platform/apps/check/report.ts';
import type { AppEnv } from '../../../src/protocol/apps.ts';
import { Button, Callout } from '../../ui/controls.tsx';
import { Icon, type IconName } from '../../ui/icon.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api } from '../api.ts';
import { useAction } from '../data.ts';
import { Code, statusLabel } from '../parts/facts.tsx';
import { Section } from '../parts/page.tsx';

/** The worst first. */
const ICONS: Record<Level, IconName> = { error: 'failed', warning: 'warning', untested: 'info', ok: 'check' };

function Checks({ checks }: { checks: Check[] }) {
  const worstFirst = Object.keys(ICONS).flatMap((level) => checks.filter((check) => check.level === level));
  return (
    <ul class="checks">
      {worstFirst.map(({ level, code, tool, message }) => (
        <li key={`${code} ${tool}`} class={level}>
          <Icon name={ICONS[level]} />
          <span>
            <span class="visually-hidden">{statusLabel(level)}: </span>
            {tool && <Code text={tool} />} <Verbatim text={message} />
          </span>
        </li>
      ))}
    </ul>
  );
}

function Tool({ tool: { name, description, input_schema, read_only } }: { tool: OfferedTool }) {
  return (
    <details class="tool">
      <summary>
        <Icon name="chevron" />
        <span>
          <span class="row">
            <Code text={name} />
            <span class="badge">{read_only ? 'Read-only' : 'Write'}</span>
          </span>
          <span class="muted">
            <Verbatim text={description} />
          </span>
        </span>
      </summary>
      <pre>
        <Verbatim text={JSON.stringify(input_schema, null, 2)} />
      </pre>
    </details>
  );
}

function verdictOf({ ok, checks }: Report): string {
  const errors = checks.filter(({ level }) => level === 'error').length;
  return ok ? 'The server is ready' : `${errors} ${errors === 1 ? 'problem' : 'problems'} to fix`;
}

export function LiveCheck({ route, env, ready }: { route: string; env: AppEnv; ready: boolean }) {
  const [report, setReport] = useState<Report>();
  const { run, busy, error } = useAction();
  async function check() {
    setReport(undefined);
    setReport(await api<Report>('POST', `${route}/check`, { env }));
  }
  return (
    <Section
      title="Live check"
      about={
        ready
          ? 'Lists your tools as a turn would, then tries bad tokens. It calls no tool.'
          : 'Save an MCP URL to see its tools as the model will.'
      }
      actions={
        <Button aria-disabled={busy || !ready} onClick={() => ready && run(check)}>
          {busy && <Icon name="spinner" />}
          Run check
        </Button>
      }
    >
      <p class="visually-hidden" role="status">
        {busy ? 'Checking' : report && `Checked. ${verdictOf(report)}.`}
      </p>
      {error && <Callout tone="danger">{error}</Callout>}
      {report && (
        <div class="pair report">
          <div>
            <h3>{verdictOf(report)}</h3>
            <Checks checks={report.checks} />
          </div>
          <div>
            <h3>What the model sees</h3>
            {report.tools.length === 0 && <p class="muted">No tools.</p>}
            {report.tools.map((tool) => (
              <Tool key={tool.name} tool={tool} />
            ))}
          </div>
        </div>
      )}
    </Section>
  );
}
