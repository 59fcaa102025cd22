import { createCanvas, loadImage } from '@napi-rs/canvas';
import JSZip from 'jszip';
import { describe, expect, it } from 'vitest';
import { startShop } from '../support/shop.ts';
import { dataUrl, sample, upload } from './support.ts';

async function read(content, name = 'file', files = {}) {
  const { turnpike, visitor } = await startShop({ limits: { files } });
  return (await upload(turnpike, visitor, [[name, content]])).items[0];
}

async function edited(name, part, from, to) {
  const zip = await JSZip.loadAsync(sample(name));
  zip.file(part, (await zip.file(part).async('string')).replace(from, to));
  return zip.generateAsync({ type: 'nodebuffer' });
}

describe('a workbook', () => {
  it('is read with its dates, results, comments, errors, merged cells and hidden sheets', async () => {
    expect((await read(sample('statement.xlsx'))).text).toBe(`[Sheet: March]
[Comment on B5: Repaid loan]
| Statement for March |  |  |  |  |
| Date | Description | Paid in | Paid out | Balance |
| 2026-03-03 | North Supply |  | 450 | 750 |
| 2026-03-04 | A. Okafor | 450 |  | 1200 |
| 2026-03-09 | Bank fee |  | 5.1 | 1194.9 |

[Sheet: Rates & fees]
[This sheet is hidden]
| Region | Code | Rate |
| North | 007 | 0.2 |
| North | 012 | #DIV/0! |`);
  });

  it.each(['statement.ods', 'statement.xls'])('is read from %s', async (name) => {
    expect((await read(sample(name))).text).toMatch(/\| A\. Okafor \| 450 \| {2}\| 1200 \|.*\[Sheet: Rates & fees\]/s);
  });

  it('shows a formula that has no saved result, with a notice', async () => {
    const { text, notice } = await read(await edited('statement.xlsx', 'xl/worksheets/sheet1.xml', '<v>750</v>', ''));
    expect([text, notice]).toEqual([
      expect.stringContaining('| =1200-D4 |'),
      expect.stringContaining('no saved result'),
    ]);
  });

  it('that is too long shows the start of every sheet', async () => {
    const { text, truncated } = await read(sample('statement.xlsx'), 'file', { chars: 350 });
    expect(truncated).toBe(true);
    expect(text).toMatch(/\[\d more rows are not shown\]\n\n\[Sheet: Rates & fees\].*\| Region/s);
  });
});

it('reads slides with their notes, and reports their pictures', async () => {
  expect(await read(await edited('slides.pptx', 'ppt/slides/slide3.xml', '<p:sld ', '<p:sld show="0" '))).toMatchObject(
    {
      text: `[Slide 1]\nSpring sale\nShirts at 20% off\n[Notes: Mention the deadline]

[Slide 2]\n[picture]\n\n[Slide 3, hidden]\nThank you`,
      notice: 'The pictures and charts on slide 2 were not read.',
    },
  );
});

it('reads a saved web page without its styles and scripts', async () => {
  const html = `<!DOCTYPE html><head><style>${'p { margin: 0 }'.repeat(14_000)}</style></head><script>track()</script>
<p>The fee is <s>$500</s> $450<sup>1</sup>.</p><table><tr><th>In<th>Out<tr><td><td>5</table><img alt="Map" src="a.png">`;
  const { text, truncated, notice } = await read(html);
  expect(text.split(/\n+/)).toEqual([
    'The fee is <s>$500</s> $450<sup>1</sup>.',
    '| In | Out |',
    '|  | 5 |',
    '[picture: Map]',
  ]);
  expect([truncated, notice]).toEqual([undefined, expect.stringContaining('pictures were not read')]);
});

it('decodes a mail, and names its attachments', async () => {
  const mail = `From: =?UTF-8?Q?Jos=C3=A9?= <jose@shop.example>
Subject: =?UTF-8?B?${Buffer.from('Rückgabe').toString('base64')}?=
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=x

--x
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: base64

${Buffer.from('Grüße', 'latin1').toString('base64')}
--x
Content-Type: application/pdf
Content-Disposition: attachment; filename="invoice.pdf"

%PDF
--x--`.replaceAll('\n', '\r\n');
  expect(await read(mail)).toMatchObject({
    text: 'From: José <jose@shop.example>\nSubject: Rückgabe\nAttachments: invoice.pdf\n\nGrüße',
    notice: expect.stringContaining('attached to the mail were not read'),
  });
});

describe('an image that models would refuse', () => {
  /** 4.4 MB, with the EXIF tag that says the phone was held upright. */
  function photo() {
    const jpeg = createCanvas(4000, 3000).encodeSync('jpeg');
    const exif = 'ffe1002245786966 0000 4d4d002a00000008 0001 011200030000000100060000 00000000'.replaceAll(' ', '');
    return Buffer.concat([jpeg.subarray(0, 2), Buffer.from(exif, 'hex'), jpeg.subarray(2)], 4_400_000);
  }

  it.each([
    ["a phone's photo", photo, [1500, 2000]],
    ['one that is too wide', () => sample('wide.png'), [2000, 1]],
  ])('is scaled on the server: %s', async (_what, bytes, size) => {
    const { turnpike, visitor, model } = await startShop();
    const parts = [{ type: 'file', filename: 'photo', mediaType: 'image/jpeg', url: dataUrl(bytes()) }];
    const response = await fetch(`${turnpike.url}/chat/ai-sdk`, {
      method: 'POST',
      headers: { authorization: `Bearer ${visitor.token}`, 'content-type': 'application/json' },
      body: JSON.stringify({ id: 'chat', messages: [{ id: 'a', role: 'user', parts }] }),
    });
    expect(await response.text()).toContain('text-delta');
    const { width, height } = await loadImage(Buffer.from(model.requests[0].images[0].data, 'base64'));
    expect([width, height]).toEqual(size);
  });
});
