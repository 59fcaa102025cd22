import type { Label } from '../../src/protocol/calls.ts';
import type { ToolPart } from '../../src/sdk/client/index.ts';
import { readable } from '../../src/util/text.ts';
import { Value } from '../ui/value.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { useChatContext } from './context.ts';

/** A tool that has no title goes by its name, which is put in plain words. */
export const Title = ({ text }: { text: string }) => <Verbatim text={readable(text)} />;

/** Shows a tool's source. An app chooses its own name, so only the badge sets it apart from the host. */
export function ToolSource({ source }: { source?: { kind: string; name: string } }) {
  const { t } = useChatContext();
  if (!source || source.kind === 'builtin') return null;
  return (
    <p class="origin muted">
      <Verbatim text={source.name} />
      {(source.kind === 'app' || source.kind === 'connector') && <span class="badge">{t(source.kind)}</span>}
    </p>
  );
}

export const Details = ({ call }: { call: ToolPart }) =>
  call.details?.map((line) => (
    <p key={line}>
      <Verbatim text={line} />
    </p>
  ));

/** A call that had no card has no labels of its own. */
export const labelsOf = ({ labels, input }: ToolPart): Record<string, Label> =>
  labels ?? Object.fromEntries(Object.keys(input).map((name) => [name, { title: readable(name) }]));

export const Arguments = ({ call }: { call: ToolPart }) =>
  Object.keys(call.input).length > 0 && (
    <div class="data">
      <Value value={call.input} label={{ fields: labelsOf(call) }} />
    </div>
  );
