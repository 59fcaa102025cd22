import { useState } from 'preact/hooks';
import type { Check, Level, Report } from '../../../src/platform/apps/check/report.ts';
import type { AppEnv } from '../../../src/protocol/apps.ts';
import { Button, Callout } from '../../ui/controls.tsx';
import { Icon, type IconName } from '../../ui/icon.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { api } from '../api.ts';
import { useAction } from '../data.ts';
import { Code, statusLabel } from '../parts/facts.tsx';
import { markInvalidFields } from '../parts/form.tsx';
import { Section } from '../parts/page.tsx';
import { Tool } from './tool.tsx';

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

function Advice({ lines }: { lines: string[] }) {
  return (
    lines.length > 0 && (
      <Callout>
        <Verbatim text={lines.join(' ')} />
      </Callout>
    )
  );
}

function verdictOf({ ok, checks }: Report): string {
  const errors = checks.filter(({ level }) => level === 'error').length;
  return ok ? 'The app is ready' : `${errors} ${errors === 1 ? 'problem' : 'problems'} to fix`;
}

/** Checks the URLs as they stand in `form`, saved or not. */
export function LiveCheck({ route, env, form }: { route: string; env: AppEnv; form(): HTMLFormElement }) {
  const [report, setReport] = useState<Report>();
  const { run, busy, error } = useAction();
  async function check() {
    setReport(undefined);
    const urls = Object.fromEntries(new FormData(form()));
    const checked = api<Report>('POST', `${route}/check`, { env, urls }).catch(({ message }: Error) => {
      throw new Error(markInvalidFields(form(), message));
    });
    setReport(await checked);
  }
  return (
    <Section
      title="Live check"
      about="Tries the URLs above, saved or not. It lists your tools, tries bad tokens, loads your page and sends a test event. It calls no tool."
      actions={
        <Button aria-disabled={busy} onClick={() => run(check)}>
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
            <Advice lines={report.advice} />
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
