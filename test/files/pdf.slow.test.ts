import { createCanvas, loadImage } from '@napi-rs/canvas';
import { describe, expect, it } from 'vitest';
import { startModel } from '../support/model.ts';
import { startShop } from '../support/shop.ts';
import { startTurnpike } from '../support/turnpike.ts';
import { dataUrl, keep, pdfOf, print, SCAN, sample, upload } from './support.ts';

async function read(bytes) {
  const { turnpike, visitor } = await startShop();
  return (await upload(turnpike, visitor, [['file', bytes]])).items[0];
}

const inline = (bytes) => ({ type: 'file', name: 'scan.pdf', url: dataUrl(bytes) });
const send = (visitor, ...parts) => visitor.turn({ messages: [{ role: 'user', parts }] });
/** Prints each row's cells at these distances from the left. */
const rows = (lefts, ...lines) =>
  lines.flatMap((cells, row) => cells.map((text, at) => (text ? print(lefts[at], 100 + 14 * row, text) : ''))).join('');

describe('the text of a PDF', () => {
  it('has each amount under its heading, across wrapped cells and pages, and raised marks apart', async () => {
    const { text, notice } = await read(sample('statement.pdf'));
    expect(notice).toBeUndefined();
    expect(text).toBe(`[Page 1]
Statement
Account 12345678, March 2026
| Date | Description | Paid in | Paid out | Balance |
| 02 Mar 2026 | Opening balance |  |  | 1,200.00 |
| 03 Mar 2026 | Card payment to North Supply Ltd for linen shirts and packing paper, invoice 1042 |  | 450.00 | 750.00 |
| 04 Mar 2026 | Transfer from A. Okafor | 450.00 |  | 1,200.00 |
| 09 Mar 2026 | Bank fee |  | 5.00 | 1,195.00 |
| 12 Mar 2026 | Market takings | 12,080.50 |  | 13,275.50 |

[Page 2]
| Date | Description | Paid in | Paid out | Balance |
| 20 Mar 2026 | Rent |  | 900.00 | 12,375.50 |
| 21 Mar 2026 | Power |  | 75.50 | 12,300.00 |
The yearly fee is $450<sup>1</sup> for 10 m<sup>2</sup> of CO<sub>2</sub>.
<sup>1</sup> Before tax.`);
  });

  const HEADER = ['Item', 'Paid in', 'Paid out'];
  const TABLE = '| Item | Paid in | Paid out |\n| Sale | 450.00 |  |\n| Fee |  | 5.00 |';
  const body = (lefts) => rows(lefts, [], ['Sale', '450.00'], ['Fee', '', '5.00']);
  const head = rows([50, 200, 320], HEADER);
  it.each([
    ['amounts that do not reach under their headings', [head + body([50, 270, 400])], ''],
    [
      'a letterhead',
      [
        `${print(50, 72, 'North Bank')}${print(190, 72, 'Statement for the month of March, sheet one')}${head}${body([50, 200, 320])}`,
      ],
      '',
    ],
    ['a page that is turned', [`0 1 -1 0 842 0 cm ${head}${body([50, 200, 320])}`], '/Rotate 90/MediaBox[0 0 842 842]'],
    ['a watermark', [`${head}BT /F 60 Tf .7 .7 -.7 .7 150 650 Tm (COPY) Tj ET ${body([50, 200, 320])}`], ''],
    [
      'columns that are drawn one by one',
      [
        rows([50], ['Item'], ['Sale'], ['Fee']) +
          rows([200], ['Paid in'], ['450.00']) +
          rows([320], ['Paid out'], [], ['5.00']),
      ],
      '',
    ],
  ])('keeps its columns with %s', async (_what, contents, page) => {
    expect((await read(pdfOf(contents, page))).text).toContain(TABLE);
  });

  it('repeats the headings on a page whose rows have two cells', async () => {
    const { text } = await read(pdfOf([head + body([50, 200, 320]), rows([50, 200, 320], ['Rent', '', '900.00'])]));
    expect(text).toContain('[Page 2]\n| Item | Paid in | Paid out |\n| Rent |  | 900.00 |');
  });

  it('is read from tight tables, tables of spaces, vertical text, justified columns and spaced letters', async () => {
    const { text, notice } = await read(sample('layouts.pdf'));
    const [, tight, , spaces, small, vertical, justified] = text.split(/\s*\[Page \d\]\n/);
    expect(notice).toBeUndefined();
    for (const table of [tight, spaces]) {
      expect(table).toMatch(/^\| Date \| Description \| Paid in \| Paid out \| Balance \|\n/);
      expect(table).toContain('|  | Transfer | 450.00 |  | 1,200.00 |');
      expect(table).toContain('| Fee |  | 5.00 | 1,195.00 |');
    }
    expect(small).toBe('| Item | Paid in | Paid out |\n| Sale | 450 |  |\n| Fee |  | 450 |');
    expect(vertical.replaceAll('\n', '')).toBe('請求書は支払い済みです。ご利用ありがとうございました。');
    const sentence = 'Returns are accepted within thirty days whenever merchandise is whole. ';
    expect(justified.replaceAll('\n', ' ')).toBe(`${sentence.repeat(7)}One Two SPACED TITLE Order A4b 3rd 10kg`);
  });

  it('comes with a notice where two amounts share a cell', async () => {
    const { notice } = await read(pdfOf([head + rows([50, 200], [], ['Swap', '4.00 5.00'])]));
    expect(notice).toBe('Some columns on page 1 could not be told apart.');
  });

  it('has wrapped headings and touching cells right, and a notice for charts and tick boxes', async () => {
    const { text, notice } = await read(sample('drawn.pdf'));
    expect(text).toContain('| Money out (£) | Money in (£) | Balance |\n| 3 Mar | North Supply | 450.00 |  | 750.00 |');
    expect(text).toContain('| Shirt | 1200 | 4500 |');
    expect(notice).toBe('It is not known which boxes on page 5 are ticked. The pictures on pages 3, 4 were not read.');
  });

  it("takes headings neither from an account's details nor from another table", async () => {
    const { text, notice } = await read(sample('printed-workbook.pdf'));
    expect(text).toContain('| Date | Text | In | Out | Balance |\n| x1 | Rent |  | 5 | 10 |');
    expect(text).toContain('Sales by year\n|  | 2024 | 2025 |\n| Shirt | 1 | 2 |');
    expect(notice).toBe('The pictures on page 7 were not read.');
  });

  it.each([
    ['an amount is typed over another', print(50, 100, 'Total due 100.00') + print(94, 100, '987.65')],
    [
      'amounts have no heading',
      rows([50, 200, 300], ['Item', 'Price'], ['Hat', '5.00', '6.00'], ['Cap', '7.00', '8.00']),
    ],
  ])('comes with a notice where %s', async (_what, content) => {
    expect((await read(pdfOf([content]))).notice).toBe('Some columns on page 1 could not be told apart.');
  });

  it('keeps the cells of a printed sheet apart', async () => {
    expect((await read(sample('printed-sheet.pdf'))).text).toContain(
      '| Date | Description | Paid in | Paid out | Balance |\n| 3/3/2026 | North Supply |  | 450 | 750 |',
    );
  });

  it('goes down one column of prose before the next', async () => {
    const text = (await read(sample('columns.pdf'))).text.replaceAll('\n', ' ');
    expect(text).toMatch(
      /order (The shop opens [^|]*? the next morning\. ){2}(Returns are [^|]*? up to a week\. ?){2}$/,
    );
  });

  it('is in reading order from right to left', async () => {
    expect((await read(sample('rtl.pdf'))).text.split('\n')).toEqual([
      'הסכום לתשלום הוא 450',
      'הזמנה 1042 (דחוף) של Acme Ltd עולה 1,200.50',
      'المبلغ الإجمالي لا يزيد عن 450',
      'The word שלום עולם means hello',
      '| חובה | זכות | פריט |',
      '|  | 450 | שכר |',
      '| 5 |  | עמלה |',
    ]);
  });

  it('is read in an East Asian font that the file does not hold', async () => {
    expect((await read(sample('unembedded-font.pdf'))).text).toBe('Invoice\n請求書');
    const font = `/Resources<</Font<</F<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H
/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light
/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>>>>>`;
    expect((await read(pdfOf(['BT /F 12 Tf 50 700 Td <53D179685DF2652F4ED8> Tj ET'], font))).text).toBe('发票已支付');
  });

  it('has the notes typed onto it, and marks what is struck out', async () => {
    const note = '/Annots[<</Type/Annot/Subtype/FreeText/Rect[50 600 250 630]/DA(/F 10 Tf)/Contents(Do not pay)>>]';
    const { text } = await read(pdfOf([`${print(50, 100, '$50 $40')}50 744.7 16.6 0.6 re f`], note));
    expect(text).toBe('<del>$50</del> $40\n[Note: Do not pay]');
  });

  it('comes with a notice where it is only the foot of a scan, or lacks a logo', async () => {
    const logo = `q 30 0 0 30 50 780 cm /I Do Q ${print(50, 100, 'Terms')}`;
    expect((await read(pdfOf([SCAN + print(50, 830, 'Scanned by the office'), logo]))).notice).toMatch(
      /^The text of page 1 may be incomplete.* Small pictures on page 2/,
    );
  });
});

describe('a scanned page', () => {
  it('is shown to the model, with or without a line of text, for four messages', async () => {
    const { turnpike, visitor, model } = await startShop();
    const pdf = pdfOf([SCAN, print(50, 100, 'Terms'), SCAN + print(50, 830, 'Scanned by the office')]);
    const { id, notice } = await keep(turnpike, visitor, ['scan.pdf', pdf]);
    expect([notice, (await send(visitor, { type: 'file', name: 'scan.pdf', id })).notices]).toEqual([undefined, []]);
    const [{ images, lastUserText }] = model.requests;
    expect(lastUserText).toContain('in this order: page 1, page 3.');
    const context = createCanvas(1, 1).getContext('2d');
    context.drawImage(await loadImage(Buffer.from(images[0].data, 'base64')), 0, 0, 1, 1);
    expect([...context.getImageData(0, 0, 1, 1).data].map((value) => value > 200)).toEqual([true, false, false, true]);

    for (const text of ['2', '3', '4', '5']) await visitor.say(text);
    expect(model.requests.map((request) => request.images.length)).toEqual([2, 2, 2, 2, 0]);
    expect(model.requests[4].userTexts[0]).toContain('no longer shown here: page 1, page 3');
  });

  it.each([
    ['takes no images', { images: false }, 2, 0, 'does not take images', 'cannot see'],
    ['has little context', { contextTokens: 12_000 }, 3, 2, 'from page 3 on', 'from page 3 on'],
    ['takes 20 images', {}, 21, 20, 'page 21', 'No text was found on page 21'],
  ])(
    'is reported to both sides if the model %s',
    async (_what, traits, pages, shown, toVisitor, toModel) => {
      const model = await startModel(() => 'Hi');
      const limits = { files: { parseMs: 100_000 } };
      const visitor = await (await startTurnpike({ limits, models: [{ ...model.setting, ...traits }] })).visitor();
      const { notices } = await send(visitor, inline(pdfOf(Array(pages).fill(SCAN))));
      expect(notices).toMatchObject([{ message: expect.stringContaining(toVisitor) }]);
      expect(model.requests[0].images).toHaveLength(shown);
      expect(model.requests[0].lastUserText).toContain(toModel);
    },
    120_000,
  );
});
