import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Label } from '../../src/protocol/calls.ts';
import { argumentNames } from '../../src/sdk/client/batches.ts';
import type { ToolPart } from '../../src/sdk/client/index.ts';
import type { Json } from '../../src/util/json.ts';
import { Details, labelsOf } from '../chat/call-details.tsx';
import { useChatContext } from '../chat/context.ts';
import { useWidth } from '../ui/use-width.ts';
import { Value } from '../ui/value.tsx';

const MIN_COLUMN_PX = 80;

/** The arrow keys move between rows, so that Tab need not pass hundreds of them on its way to the buttons. */
function moveFocus(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const boxes = [...event.currentTarget.querySelectorAll('input')];
  boxes[boxes.indexOf(event.target as HTMLInputElement) + step]?.focus();
}

type Tick = (calls: ToolPart[], ticked: boolean) => void;

interface RowProps {
  call: ToolPart;
  number: number;
  /** The arguments that have a column each. With none, one cell lists them all. */
  columns: string[];
  ticked: boolean;
  tick: Tick;
}

function Row({ call, number, columns, ticked, tick }: RowProps) {
  const { t } = useChatContext();
  return useMemo(() => {
    const input = new Map(Object.entries(call.input));
    const fields = labelsOf(call);
    const cells: [Json | undefined, Label?][] =
      columns.length > 0 ? columns.map((name) => [input.get(name), fields[name]]) : [[call.input, { fields }]];
    return (
      <tr>
        <td>
          <label>
            <input
              type="checkbox"
              tabIndex={-1}
              aria-label={t('row', { number })}
              checked={ticked}
              onChange={() => tick([call], !ticked)}
            />
          </label>
        </td>
        {cells.map(([value, label], index) => (
          <td key={index}>
            {value !== undefined && <Value value={value} label={label} />}
            {columns.length === 0 && <Details call={call} />}
          </td>
        ))}
      </tr>
    );
  }, [call, number, JSON.stringify(columns), ticked]);
}

/** A row for each call of one tool. It never scrolls sideways, where an argument could go unseen. */
export function BatchTable({ calls, tick }: { calls: ToolPart[]; tick: Tick }) {
  const { assistant, t } = useChatContext();
  const box = useRef<HTMLDivElement>(null);
  const width = useWidth(box);
  const names = argumentNames(calls);
  const [overflowsAt, setOverflowsAt] = useState(0);
  const fits = width > Math.max(overflowsAt, names.length * MIN_COLUMN_PX) && !calls.some((call) => call.details);
  const labels: Record<string, Label> = useMemo(
    () => Object.fromEntries(calls.flatMap((call) => Object.entries(labelsOf(call)))),
    [calls],
  );
  const columns = fits ? names : [];
  useLayoutEffect(() => {
    if (box.current && box.current.scrollWidth > box.current.clientWidth) setOverflowsAt(width);
  }, [width, calls]);
  const ticked = calls.map((call) => !assistant.unticked.has(call.toolCallId));
  const allTicked = !ticked.includes(false);
  return (
    <div ref={box} class="rows">
      {width > 0 && (
        <table class={fits ? 'columns' : undefined} onKeyDown={moveFocus}>
          <thead>
            <tr>
              <td>
                <label>
                  <input
                    type="checkbox"
                    aria-label={t('allRows')}
                    checked={allTicked}
                    indeterminate={!allTicked && ticked.includes(true)}
                    onChange={() => tick(calls, !allTicked)}
                  />
                </label>
              </td>
              {(columns.length > 0 ? columns : [t('arguments')]).map((name) => (
                <th key={name} scope="col">
                  <Value value={name} label={{ text: labels[name]?.title }} />
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {calls.map((call, index) => (
              <Row
                key={call.toolCallId}
                call={call}
                number={index + 1}
                columns={columns}
                ticked={!!ticked[index]}
                tick={tick}
              />
            ))}
          </tbody>
        </table>
      )}
    </div>
  );
}
