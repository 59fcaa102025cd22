import type { ComponentChildren } from 'preact';
import type { OfferedTool } from '../../../src/platform/apps/check/report.ts';
import { Icon } from '../../ui/icon.tsx';
import { Verbatim } from '../../ui/verbatim.tsx';
import { Code } from '../parts/facts.tsx';

/** A tool as the model is given it. It opens to `children`, or else to its schema. */
export function Tool({ tool, children }: { tool: OfferedTool; children?: ComponentChildren }) {
  return (
    <details class="tool">
      <summary>
        <Icon name="chevron" />
        <span>
          <span class="row">
            <Code text={tool.name} />
            <span class="badge">{tool.read_only ? 'Read-only' : 'Write'}</span>
          </span>
          <span class="muted">
            <Verbatim text={tool.description} />
          </span>
        </span>
      </summary>
      {children ?? (
        <pre>
          <Verbatim text={JSON.stringify(tool.input_schema, null, 2)} />
        </pre>
      )}
    </details>
  );
}
