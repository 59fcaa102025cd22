import { expect, it } from 'vitest';
import { readCsv } from './csv.ts';

const read = (text) => readCsv({ format: 'csv', bytes: Buffer.from(text), maxChars: 0, keptBytes: 0, stopAt: 0 });
const CLEAN = 'Item,In,Out\nSale,1450.5,\n"Fee, monthly",,5.25\n';
const SEMICOLONS = 'Item;In;Out\nSale;1.450,5;\nFee, monthly;;5,25\n';

it.each([
  ['nothing odd', CLEAN],
  ['semicolons and decimal commas', SEMICOLONS],
  ['tabs', SEMICOLONS.replaceAll(';', '\t')],
  ['a sep= line', `sep=;\r\n${SEMICOLONS}`],
  ['a title', `Statement, March\n\n${SEMICOLONS}`],
  ['a title that is padded', `Statement,,\n,,\n${CLEAN}`],
  ['details above', `Account:,12345\nPeriod:,March\n\n${CLEAN}`],
  ['details above that are all words', `Account,Main\nHolder,Ann\n\n${CLEAN}`],
  ['empty rows and columns', CLEAN.replaceAll('\n', ',\n,,,\n\n')],
  ['a header that repeats', CLEAN.replace('"Fee', 'Item,In,Out\n"Fee')],
  ['spaces after the commas', 'Item, In, Out\nSale, 1450.5, \n"Fee, monthly", , 5.25\n'],
])('gives the same rows with %s', (_what, text) => {
  const rows = [
    ['Sale', 1450.5, null],
    ['Fee, monthly', null, 5.25],
  ];
  expect(read(text).tables).toEqual([{ columns: ['Item', 'In', 'Out'], rows }]);
});

it.each([
  [
    ['1.234', '5'],
    ['1.234', '5'],
  ],
  [['1,234'], ['1,234']],
  [
    ['4.5E+02', 'n/a', '４５'],
    [450, 'n/a', 45],
  ],
  [
    ['1.234', '0.5'],
    [1.234, 0.5],
  ],
  [
    ['1.234', '-0,5'],
    [1234, -0.5],
  ],
  [
    ['007', '12'],
    ['007', '12'],
  ],
  [['1234567890123456789'], ['1234567890123456789']],
  [['01/02/2024'], ['01/02/2024']],
])('reads the column %j as %j', (texts, values) => {
  const [{ rows }] = read(['Item;Value', ...texts.map((text) => `a;${text}`)].join('\n')).tables;
  expect(rows.map((row) => row[1])).toEqual(values);
});

it.each([
  [
    'no header',
    '03/04/2026,-45.00,Rent\n03/05/2026,9.50,Sale',
    ['Column 1', 'Column 2', 'Column 3'],
    ['03/04/2026', -45, 'Rent'],
  ],
  ['one column of decimal commas', 'Betrag\n12,50\n13,75\n', ['Betrag'], [12.5]],
  ['years as headings', ',2025,2026\nShirt,1,2', ['Column 1', '2025', '2026'], ['Shirt', 1, 2]],
  ['days as headings', 'Item,2026-03-01\nShirt,1', ['Item', '2026-03-01'], ['Shirt', 1]],
  [
    'headings on two rows',
    'Item,May,,June,\n,In,Out,In,Out\nHat,1,2,3,4',
    ['Item', 'May In', 'May Out', 'June In', 'June Out'],
    ['Hat', 1, 2, 3, 4],
  ],
])('finds the columns and first row with %s', (_what, text, columns, row) => {
  const [table] = read(text).tables;
  expect([table.columns, table.rows[0]]).toEqual([columns, row]);
});

it('loses no column whose heading is missing or repeats', () => {
  expect(read('a,,a\n1,2,3').tables).toEqual([{ columns: ['a', 'Column 2', 'a (column 3)'], rows: [[1, 2, 3]] }]);
});

it('keeps no rows that an open quotation would run together, and says so', () => {
  const text = 'a,b\n1,2\n"3,4\n5,6\n';
  expect(read(text)).toEqual({ text, gaps: [expect.stringContaining('line 3')] });
});
