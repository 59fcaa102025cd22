import { expect, it } from 'vitest';
import { sample } from '../../../test/files/support.ts';
import { readXlsx } from './xlsx.ts';

const read = (name) => readXlsx({ format: 'xlsx', bytes: sample(name), maxChars: 10_000, keptBytes: 0, stopAt: 0 });
const { text, tables, gaps } = await read('styles.xlsx');
const tableIn = (name) => tables.find(({ sheet }) => sheet === name);

it('reads a workbook in which one sheet is only a chart', () => {
  expect(gaps).toEqual(['The pictures, charts and text boxes in the sheet "Chart" were not read.']);
});

it('shows currencies, units, percentages, leading zeros, and struck or raised text', () => {
  expect(text).toContain(
    '| Shirt | 01234 | 15% | €45.5 | 2025-12-09 | 36:00:00 | 12 days | 2025-12-09 | <del>9</del> |',
  );
  expect(text).toContain('| $450<sup>1</sup> |');
});

it('keeps codes and mixed currencies as text in the rows, and percentages as numbers', () => {
  expect(
    tableIn('Formats')
      .rows.slice(0, 3)
      .map((row) => row.slice(1, 4)),
  ).toEqual([
    ['01234', 0.15, '€45.5'],
    ['01234', 0.15, '$45.5'],
    ['01234', 0.15, '45.5 CHF'],
  ]);
});

it('says which rows and columns are hidden', () => {
  expect(text).toContain(`[Hidden columns, counted from the left: 2]
| Item | Cost | Price |
| x1 | 1 | 2 |
| x2 | 2 | 4 | [hidden]
`);
});

it("finds merged headings, and those below an account's details", () => {
  expect(tableIn('Two level').columns).toEqual(['Product', '2025 Units', '2025 Sales', '2026 Units', '2026 Sales']);
  expect(tableIn('Preamble').columns).toEqual(['Date', 'Text', 'In', 'Out', 'Balance']);
});

it('reads times in a workbook that counts days from 1904', async () => {
  expect((await read('date1904.xlsx')).tables[0].rows).toEqual([['2026-03-04', '09:00:00', '36:00:00']]);
});
