import JSZip from 'jszip';
import { expect, it } from 'vitest';
import { startShop } from '../support/shop.ts';
import { sample, upload } from './support.ts';

async function read(bytes) {
  const { turnpike, visitor } = await startShop();
  return (await upload(turnpike, visitor, [['offer.docx', bytes]])).items[0];
}

/** Saved by Pandoc, on a LibreOffice template. */
const OFFER = sample('offer.docx');

async function withBody(xml) {
  const zip = await JSZip.loadAsync(OFFER);
  const document = await zip.file('word/document.xml').async('string');
  zip.file('word/document.xml', document.replace(/(?<=<w:body>).*(?=<\/w:body>)/s, xml));
  return zip.generateAsync({ type: 'nodebuffer' });
}

const run = (text) => `<w:r><w:t xml:space="preserve">${text}</w:t></w:r>`;

it('reads headers, footers, raised text and equations', async () => {
  const { text, notice } = await read(OFFER);
  expect(text.split('\n\n')).toEqual([
    '[Header: North Supply / Offer 1042]',
    String.raw`We ship 10<sup>3</sup> cups at $p=\frac{{a}^{2}+\sqrt{b}}{{c}_{1}}$ each.`,
    String.raw`$∑_{i=1}^{n} ({x}_{i}−\sqrt[3]{y})=[\begin{matrix}1 & 2 \\ 3 & 4\end{matrix}]$`,
    '[Footer: Payable within 14 days]',
  ]);
  expect(notice).toBeUndefined();
});

it('reads fields and wrapped text, and reports what is not text', async () => {
  const { text, notice } = await read(
    await withBody(`
      <w:p>${run('Due ')}<w:fldSimple w:instr="DATE">${run('1 May')}</w:fldSimple><w:r><w:cr/></w:r>
        <w:dir w:val="rtl">${run('שלום')}</w:dir>
        <w:r><w:ruby><w:rt>${run('にほん')}</w:rt><w:rubyBase>${run('日本')}</w:rubyBase></w:ruby></w:r></w:p>
      <w:p><w:r><w:drawing><wp:inline><a:graphic><a:graphicData/></a:graphic></wp:inline></w:drawing></w:r></w:p>
      <w:altChunk r:id="other"/>`),
  );
  expect(text).toContain('Due 1 May\nשלום日本\n\n[chart or drawing]\n\n[embedded document]');
  expect(notice).toContain('not read. It is marked as [chart or drawing], [embedded document].');
});
