import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Page } from '../../../src/protocol/page.ts';
import { Button } from '../../ui/controls.tsx';
import { withQuery } from '../api.ts';
import { useData } from '../data.ts';
import { Loaded } from './page.tsx';

const WATCH_MS = 2_000;

/** A heading, a cell renderer and a style. The heading of an `actions` column is for screen readers alone. */
export type Column<Row> = [string, (row: Row) => ComponentChildren, ('number' | 'actions' | 'wide')?];

export function Table<Row>({ rows, columns, empty }: { rows: Row[]; columns: Column<Row>[]; empty: string }) {
  if (rows.length === 0) return <p class="empty">{empty}</p>;
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(([heading, , look]) => (
              <th key={heading} scope="col" class={look}>
                <span class={look === 'actions' ? 'visually-hidden' : undefined}>{heading}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={Object(row).id ?? index}>
              {columns.map(([heading, cell, look]) => (
                <td key={heading} class={look} data-heading={heading}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

interface ListProps<Row> {
  route: string;
  columns(reload: () => void): Column<Row>[];
  empty: string;
  above?(rows: Row[]): ComponentChildren;
  /** While this holds for a row, the page is fetched again every few seconds. */
  isChanging?(row: Row): boolean;
}

/** A paginated table. Only the current page is kept in the document. */
export function List<Row>({ route, columns, empty, above, isChanging }: ListProps<Row>) {
  const [paging, setPaging] = useState({ route, cursors: [] as string[] });
  const cursors = paging.route === route ? paging.cursors : [];
  const data = useData<Page<Row>>(withQuery(route, { cursor: cursors.at(-1) }));
  const isWatched = !data.busy && !data.error && isChanging && data.value?.data.some(isChanging);
  useEffect(() => {
    const timer = isWatched ? setTimeout(data.reload, WATCH_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isWatched]);
  const step = (label: string, to: string[] | false) => (
    <Button aria-disabled={!to} onClick={() => to && !data.busy && setPaging({ route, cursors: to })}>
      {label}
    </Button>
  );
  return (
    <Loaded data={data}>
      {({ data: rows, next_cursor }) => (
        <div class="stack" aria-busy={data.busy}>
          {rows.length > 0 && above?.(rows)}
          <Table rows={rows} columns={columns(data.reload)} empty={empty} />
          {(next_cursor || cursors.length > 0) && (
            <div class="row pager">
              <span class="muted" role="status">
                Page {cursors.length + 1}
              </span>
              {step('Previous', cursors.length > 0 && cursors.slice(0, -1))}
              {step('Next', next_cursor ? [...cursors, next_cursor] : false)}
            </div>
          )}
        </div>
      )}
    </Loaded>
  );
}
