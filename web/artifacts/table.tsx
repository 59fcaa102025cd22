import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Json } from '../../src/util/json.ts';
import { Button, IconButton } from '../ui/controls.tsx';
import { Icon } from '../ui/icon.tsx';
import { Verbatim } from '../ui/verbatim.tsx';
import { cellText, saveTable } from './download.ts';
import type { Translate } from './strings.ts';

const PAGE_ROWS = 50;
/** Enough for any decimal that was meant, and too few for the noise in a sum such as 0.1 + 0.2. */
const SHOWN_DIGITS = 15;

interface TableProps {
  title: string;
  columns: string[];
  rows: Json[][];
  t: Translate;
}

interface Order {
  column: number;
  descending: boolean;
}

const collator = new Intl.Collator(undefined, { numeric: true });

/** Numbers come before text, and empty cells last in both directions. Text such as "-1.50" counts as a number. */
function sortRows(rows: Json[][], { column, descending }: Order): Json[][] {
  const keyed = rows.map((row) => {
    const text = cellText(row[column]).trim();
    const number = Number(text);
    return { row, text, number, rank: text === '' ? 2 : Number(Number.isNaN(number)) };
  });
  const direction = descending ? -1 : 1;
  keyed.sort(
    (a, b) => a.rank - b.rank || direction * (a.rank ? collator.compare(a.text, b.text) : a.number - b.number),
  );
  return keyed.map(({ row }) => row);
}

/** Numbers get no thousands separators, since they may be ids or years. */
const shownText = (cell: Json | undefined): string =>
  cellText(typeof cell === 'number' && !Number.isInteger(cell) ? Number(cell.toPrecision(SHOWN_DIGITS)) : cell);

export function Table({ title, columns, rows, t }: TableProps) {
  const [order, setOrder] = useState<Order>();
  const [first, setFirst] = useState(0);
  const scroller = useRef<HTMLDivElement>(null);
  const sorted = useMemo(() => (order ? sortRows(rows, order) : rows), [rows, order]);
  const alignments = useMemo(
    () => columns.map((_, at) => (rows.every((row) => typeof (row[at] ?? 0) === 'number') ? 'number' : undefined)),
    [rows],
  );
  useLayoutEffect(() => void scroller.current?.scrollTo({ top: 0 }), [first, order]);
  const last = Math.min(first + PAGE_ROWS, rows.length);
  const [from, to, count] = [first + 1, last, rows.length].map((number) => number.toLocaleString()) as [
    string,
    string,
    string,
  ];

  function sortBy(column: number) {
    setOrder({ column, descending: order?.column === column && !order.descending });
    setFirst(0);
  }

  return (
    <>
      <div ref={scroller} class="rows" tabIndex={0}>
        <table aria-label={title}>
          <thead>
            <tr>
              {columns.map((name, column) => {
                const sort = order?.column === column ? (order.descending ? 'descending' : 'ascending') : undefined;
                return (
                  <th key={column} scope="col" class={alignments[column]} aria-sort={sort}>
                    <button type="button" onClick={() => sortBy(column)}>
                      <Verbatim text={name} />
                      {sort && <Icon name={order?.descending ? 'down' : 'up'} />}
                    </button>
                  </th>
                );
              })}
            </tr>
          </thead>
          <tbody>
            {sorted.slice(first, last).map((row, index) => (
              <tr key={index}>
                {columns.map((_, column) => (
                  <td key={column} class={alignments[column]}>
                    <Verbatim text={shownText(row[column])} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div class="artifact-tools">
        <span class="muted" aria-live="polite">
          {rows.length > 0 ? t('artifact.rows', { first: from, last: to, count }) : t('artifact.noRows')}
        </span>
        {rows.length > PAGE_ROWS && (
          <span>
            <IconButton
              icon="back"
              label={t('artifact.previous')}
              aria-disabled={first === 0}
              onClick={() => setFirst(Math.max(0, first - PAGE_ROWS))}
            />
            <IconButton
              icon="chevron"
              label={t('artifact.next')}
              aria-disabled={last === rows.length}
              onClick={() => last < rows.length && setFirst(last)}
            />
          </span>
        )}
        <Button onClick={() => saveTable(title, [columns, ...sorted])}>{t('artifact.downloadCsv')}</Button>
      </div>
    </>
  );
}
