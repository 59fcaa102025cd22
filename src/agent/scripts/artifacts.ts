import { z } from 'zod';
import type { ArtifactContent } from '../../protocol/artifacts.ts';
import { isObject, type Json, type JsonObject, nestsDeeperThan } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import { parseOrRefuse } from '../../util/validation.ts';

const TITLE_CHARS = 120;
const MAX_TABLE_ROWS = 50_000;
const MAX_COLUMNS = 200;
/** Rows with different columns would otherwise fill out to 200 times their size. */
const MAX_CELLS = 1_000_000;
const MAX_CHART_ROWS = 1_000;
const MAX_SERIES = 12;

const titleSchema = (fallback: string) =>
  z
    .string()
    .default('')
    .transform((title) => oneLine(title, TITLE_CHARS) || fallback);
const rowsSchema = (max: number) =>
  z.custom<JsonObject[]>(
    (rows) => Array.isArray(rows) && rows.length <= max && rows.every(isObject) && !nestsDeeperThan(rows),
    `must be an array of at most ${max} objects`,
  );

const cellOf = (row: JsonObject, column: string): Json => (Object.hasOwn(row, column) ? (row[column] as Json) : null);

const tableSchema = z
  .object({ title: titleSchema('Table'), rows: rowsSchema(MAX_TABLE_ROWS) })
  .transform(({ title, rows }) => {
    const columns = new Set<string>();
    for (const row of rows) for (const column in row) columns.add(column);
    return { title, rows, columns: [...columns] };
  })
  .refine(({ columns }) => columns.length <= MAX_COLUMNS, `a table has at most ${MAX_COLUMNS} columns`)
  .refine(({ rows, columns }) => rows.length * columns.length <= MAX_CELLS, `a table has at most ${MAX_CELLS} cells`)
  .transform(
    ({ title, rows, columns }): ArtifactContent => ({
      kind: 'table',
      title,
      columns,
      rows: rows.map((row) => columns.map((column) => cellOf(row, column))),
    }),
  );

/** Scripts often round with `toFixed`, which gives text. */
const numberOf = (value: Json) => (typeof value === 'string' && /^-?\d+(\.\d+)?$/.test(value) ? Number(value) : value);

const chartSchema = z
  .object({
    title: titleSchema('Chart'),
    type: z.enum(['bar', 'line', 'pie']),
    rows: rowsSchema(MAX_CHART_ROWS),
    x: z.string(),
    y: z.union([z.string().transform((column) => [column]), z.array(z.string()).min(1).max(MAX_SERIES)]),
  })
  .transform(({ title, type, rows, x, y }, context): ArtifactContent => {
    const refuse = (field: string, message: string) => context.addIssue({ code: 'custom', path: [field], message });
    if (!rows.some((row) => cellOf(row, x) !== null)) refuse('x', `no row has ${JSON.stringify(x)}`);
    if (type === 'pie' && y.length > 1) refuse('y', 'a pie has one series');
    for (const column of y) {
      const values = rows.map((row) => numberOf(cellOf(row, column))).filter((value) => value !== null);
      const fits = (value: Json) => typeof value === 'number' && (type !== 'pie' || value >= 0);
      if (values.length === 0 || !values.every(fits))
        refuse('y', `${JSON.stringify(column)} must hold numbers, and in a pie none below 0`);
    }
    const cells = rows.map((row) => [cellOf(row, x), ...y.map((column) => numberOf(cellOf(row, column)))]);
    return { kind: 'chart', title, type, columns: [x, ...y], rows: cells };
  });

const fileSchema = z
  .object({ name: titleSchema('file.txt'), text: z.string() })
  .transform(({ name, text }): ArtifactContent => ({ kind: 'file', title: name.replace(/[/\\:\p{Cf}]/gu, '_'), text }));

const SCHEMAS = { table: tableSchema, chart: chartSchema, file: fileSchema };

/** Refuses, with what to change, what a script cannot show. */
export const artifactFrom = (kind: ArtifactContent['kind'], given: Json): ArtifactContent =>
  parseOrRefuse(SCHEMAS[kind] as z.ZodType<ArtifactContent>, given);
