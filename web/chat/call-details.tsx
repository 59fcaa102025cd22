import type { ToolPart } from '../../src/sdk/client/index.ts';
import type { JsonObject } from '../../src/util/json.ts';
import { Value } from '../ui/value.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { useChatContext } from './context.ts';

/** Shows a tool's source. An app chooses its own name, so only the badge sets it apart from the host. */
export function ToolSource({ source, tool }: { source?: { kind: string; name: string }; tool: string }) {
  const { t } = useChatContext();
  return (
    <p class="origin muted">
      {source && <Verbatim text={source.name} />}
      {source?.kind === 'app' && <span class="badge">{t('app')}</span>}
      <code>
        <Verbatim text={tool} />
      </code>
    </p>
  );
}

export const Details = ({ call }: { call: ToolPart }) =>
  call.details?.map((line) => (
    <p key={line}>
      <Verbatim text={line} />
    </p>
  ));

export function Arguments({ input }: { input: JsonObject }) {
  const { t } = useChatContext();
  return (
    <div class="data">
      {Object.keys(input).length > 0 ? <Value value={input} /> : <span class="muted">{t('noArguments')}</span>}
    </div>
  );
}
