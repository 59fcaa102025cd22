import { describe, expect, it } from 'vitest';
import { startShop } from '../support/shop.ts';
import { pdfOf, sample, upload } from './support.ts';

async function start(files = {}) {
  const { turnpike, visitor } = await startShop({ limits: { files } });
  const send = (list, options?) => upload(turnpike, visitor, list, options);
  const read = async (content, name = 'file', type?) => (await send([[name, content, type]])).items[0];
  return { turnpike, visitor, send, read };
}

const refusal = (code, words) => ({ ok: false, code, error: expect.stringContaining(words) });

const CSV = 'name;price\nCafé Müller;4 €\n';
const FROM_EXCEL = Buffer.from('name;price\r\nCaf\xe9 M\xfcller;4 \x80\r\n', 'latin1');
const utf16 = (text) => Buffer.from(text, 'utf16le');

describe('text', () => {
  it.each([
    ['UTF-8', CSV],
    ['a byte-order mark and CRLF', `\ufeff${CSV.replaceAll('\n', '\r\n')}`],
    ['CR alone', CSV.replaceAll('\n', '\r')],
    ['UTF-16LE', utf16(`\ufeff${CSV}`)],
    ['UTF-16BE', utf16(`\ufeff${CSV}`).swap16()],
  ])('is read with %s', async (_how, content) => {
    const { read } = await start();
    const item = await read(content, 'Preise für Köln.csv', 'application/vnd.ms-excel');
    expect(item).toEqual({ filename: 'Preise für Köln.csv', ok: true, text: CSV });
  });

  it('is read in Windows-1252 only when the caller says so', async () => {
    const { read, send } = await start();
    expect(await read(FROM_EXCEL)).toMatchObject(refusal('unknown_encoding', 'Line 2 is not valid UTF-8'));
    const files = [
      ['old.csv', FROM_EXCEL],
      ['marked.csv', `\ufeff${CSV}`],
    ];
    expect((await send(files, { query: '?charset=windows-1252' })).items).toMatchObject([{ text: CSV }, { text: CSV }]);
    expect(await send(files, { query: '?charset=klingon' })).toMatchObject({ status: 422 });
  });

  it('stays as it was written, whatever its name says', async () => {
    const { send } = await start();
    const texts = ['{"id": 12345678901234567890}', '# PK\n\nA PDF starts with `%PDF-`.', 'BMW,GIF\n'];
    const { items } = await send(
      texts.map((text) => ['report.pdf', text, 'application/pdf']),
      { field: 'files[0]' },
    );
    expect(items.map(({ text }) => text)).toEqual(texts);
  });
});

describe('a document', () => {
  it('in PDF is read page by page in any script, and a page without text is reported', async () => {
    const { read } = await start();
    const item = await read(sample('invoice.pdf'), 'download', 'text/plain');
    expect(item.text).toBe(
      '[Page 1]\nInvoice 1042: office coffee\n| Teapot | 48 € |\n| Cup | 9 € |\n\n' +
        '[Page 2]\nСчёт оплачен\n发票已支付\nשלום עולם\nالطلب 1042 مدفوع\n\n[Page 3: no text]',
    );
    expect(item.notice).toContain('No text was found on page 3.');
  });

  it.each(['form.pdf', 'owner-password.pdf'])('%s is read with what was typed into its fields', async (name) => {
    const { read } = await start();
    expect(await read(sample(name))).toEqual({ filename: 'file', ok: true, text: 'Return form\nOrder: 1042' });
  });

  it('in DOCX keeps its lists, columns, notes and comments, with tracked changes accepted', async () => {
    const { read } = await start();
    expect((await read(sample('report.docx'), 'report.doc')).text).toBe(`# Returns

Goods go back within 30 days.[^1] See [the policy](https://shop.example/returns).[^2]

1. Pack it
   - with the receipt
2. Send it

| Region | Item | Fee |
| 日本 | Teapot | 4 € |
|  | Cup \\| saucer | 2 € |
| Total |  | 6 € |

[^1]: Counted from delivery.
[^2]: Comment by Editor: / Check this link.`);
  });

  const spoiled = (name, at) => sample(name).fill(0, at, at + 60);
  it.each([
    ['a PDF with a password', sample('password.pdf'), 'encrypted', 'password'],
    ['a DOCX with a password', sample('password.docx'), 'encrypted', 'password'],
    ['a scan', sample('scan.pdf'), 'scanned', 'OCR'],
    ['a scan in a DOCX', sample('scan.docx'), 'scanned', 'OCR'],
    ['half of a PDF', sample('invoice.pdf').subarray(0, 2000), 'damaged', 'PDF is damaged'],
    [
      'a PDF with a spoiled page',
      spoiled('invoice.pdf', sample('invoice.pdf').indexOf('stream\n') + 90),
      'damaged',
      'PDF is damaged',
    ],
    ['most of a DOCX', sample('report.docx').subarray(0, -200), 'damaged', 'DOCX is damaged'],
    ['a .doc', sample('legacy.doc'), 'unsupported_type', 'Word 97-2003'],
    ['half of a workbook', sample('statement.xlsx').subarray(0, -200), 'damaged', 'XLSX is damaged'],
    ['rich text', '{\\rtf1 Hi}', 'unsupported_type', 'Rich Text'],
    ['an image', sample('red.png'), 'unsupported_type', 'an image'],
    ['a TIFF', sample('red.tiff'), 'unsupported_type', 'JPEG or PNG'],
    ['UTF-16 without its mark', utf16('name'), 'unsupported_type', 'byte-order mark'],
    ['text that ends inside a character', Buffer.from('4 €').subarray(0, -1), 'unknown_encoding', 'UTF-8'],
    ['an empty file', '', 'empty', 'no text'],
    ['a blank file', '\ufeff \r\n', 'empty', 'no text'],
  ])('that is %s is refused with the cause', async (_what, content, code, words) => {
    const { read } = await start();
    expect(await read(content)).toMatchObject(refusal(code, words));
  });
});

describe('an upload', () => {
  it('reports a cut, and the files for which nothing is left', async () => {
    const { send, read } = await start({ chars: 10, count: 3 });
    const { items } = await send(['abc', '😀'.repeat(99), 'd', 'e'].map((text) => ['a.txt', text]));
    expect(items).toMatchObject([
      { text: 'abc' },
      { text: '😀😀😀', truncated: true, notice: 'Only the first 6 characters were read.' },
      refusal('quota_exceeded', '10 characters'),
      refusal('too_many_files', '3 files'),
    ]);
    expect(await read('0123456789')).not.toHaveProperty('truncated');
    for (const content of [utf16(`\ufeff${'\r\n.'.repeat(99)}`), sample('invoice.pdf'), sample('report.docx')]) {
      expect(await read(content)).toMatchObject({ truncated: true });
    }
  });

  it('refuses a file over the limit, and reads the next', async () => {
    const { send } = await start({ bytes: 100 });
    const { items } = await send([101, 100].map((size) => ['a.txt', 'a'.repeat(size)]));
    expect(items).toMatchObject([refusal('too_large', '100 bytes'), { ok: true }]);
  });

  it('stops a parser that unpacks more than its memory, or runs out of time', async () => {
    const bomb = pdfOf([Buffer.alloc(200 * 2 ** 20, ' ')]);
    const small = await start({ parseBytes: 200 * 2 ** 20 });
    expect(await small.read(bomb)).toMatchObject(refusal('too_complex', '200 MB of memory'));
    expect(await small.read(sample('form.pdf'))).toMatchObject({ ok: true });
    const hasty = await start({ parseMs: 1 });
    expect(await hasty.read(sample('form.pdf'))).toMatchObject(refusal('too_complex', '0.001 s'));
  });

  it('waits for a parser that is busy', async () => {
    const { read } = await start({ parsers: 1 });
    const items = await Promise.all(['form.pdf', 'report.docx'].map((name) => read(sample(name))));
    expect(items).toMatchObject([{ ok: true }, { ok: true }]);
  });

  it.each([
    ['visitor', { uploadsPerVisitor: 3 }, { visitor_id: 'other' }],
    ['tenant', { uploadsPerVisitor: 4, uploads: 4 }, { tenant_id: 'other' }],
  ])("is refused while its %s's share is open, until that is given up", async (_whose, limits, someoneElse) => {
    const { turnpike, visitor, send } = await start(limits);
    const stalled = new AbortController();
    const head = '--x\r\nContent-Disposition: form-data; name="files[]"; filename="a"\r\n\r\nabc';
    const stall = () =>
      fetch(`${turnpike.url}/sveda/documents/extract`, {
        method: 'POST',
        duplex: 'half',
        signal: stalled.signal,
        headers: { 'x-sveda-embed-token': visitor.token, 'content-type': 'multipart/form-data; boundary=x' },
        body: new ReadableStream({ start: (body) => body.enqueue(Buffer.from(head)) }),
      }).then(stall, () => {});
    // One that is refused, because a probe below had its place, tries again.
    for (let count = 0; count < 3; count++) stall();
    const files = [['a.txt', 'a']];
    await expect.poll(() => send(files), { interval: 100 }).toMatchObject({ status: 429, code: 'rate_limited' });
    const other = await turnpike.visitor(someoneElse);
    expect(await upload(turnpike, other, files)).toMatchObject({ status: 200 });
    stalled.abort();
    await expect.poll(() => send(files)).toMatchObject({ status: 200 });
  });

  it('needs a token and a whole form with a file in it', async () => {
    const { turnpike, visitor, send } = await start();
    const post = (body, type) => visitor.request('POST', '/sveda/documents/extract', body, { 'content-type': type });
    const broken = { status: 422, body: { message: expect.stringContaining('"files[]"') } };
    const cutShort = '--x\r\nContent-Disposition: form-data; name="files[]"; filename="a"\r\n\r\nabc';
    expect(await post(cutShort, 'multipart/form-data; boundary=x')).toMatchObject(broken);
    expect(await post('abc', 'multipart/form-data')).toMatchObject(broken);
    expect(await post({}, 'application/json')).toMatchObject(broken);
    expect(await send([['a.txt', 'a']], { field: 'upload' })).toMatchObject({ status: 422 });
    expect(await upload(turnpike, { token: 'none' }, [['a.txt', 'a']])).toMatchObject({ status: 401 });
  });
});
