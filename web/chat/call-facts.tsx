import type { JsonObject } from '../../src/util/json.ts';
import { Exact } from '../ui/exact.tsx';
import { Value } from '../ui/value.tsx';
import { useShared } from './shared.ts';

/** Whose tool it is. An app chooses its own name, so the badge is what tells it from the product. */
export function Origin({ source, tool }: { source?: { kind: string; name: string }; tool: string }) {
  const { say } = useShared();
  return (
    <p class="origin muted">
      {source && <Exact text={source.name} />}
      {source?.kind === 'app' && <span class="badge">{say('app')}</span>}
      <code>
        <Exact text={tool} />
      </code>
    </p>
  );
}

export function Arguments({ input }: { input: JsonObject }) {
  const { say } = useShared();
  return (
    <div class="data">
      {Object.keys(input).length > 0 ? <Value value={input} /> : <span class="muted">{say('noArguments')}</span>}
    </div>
  );
}
