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

async function withBody(xml, numbering) {
  const zip = await JSZip.loadAsync(OFFER);
  const W = 'http://schemas.openxmlformats.org/wordprocessingml/2006/main';
  if (numbering) zip.file('word/numbering.xml', `<w:numbering xmlns:w="${W}">${numbering}</w:numbering>`);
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

it("keeps a contract's clause numbers, across other paragraphs and restarts", async () => {
  const level = (at, format, text, start = 1, style = '') =>
    `<w:lvl w:ilvl="${at}"><w:start w:val="${start}"/><w:numFmt w:val="${format}"/>${style}<w:lvlText w:val="${text}"/></w:lvl>`;
  const list = (id, definition, override = '') =>
    `<w:num w:numId="${id}"><w:abstractNumId w:val="${definition}"/>${override}</w:num>`;
  const paragraph = (text, properties = '') => `<w:p><w:pPr>${properties}</w:pPr>${run(text)}</w:p>`;
  const item = (text, id, at) => paragraph(text, `<w:numPr><w:ilvl w:val="${at}"/><w:numId w:val="${id}"/></w:numPr>`);
  const HEADING = '<w:pStyle w:val="Heading"/>';
  const numbering = `
    <w:abstractNum w:abstractNumId="0">
      ${level(0, 'decimal', '§ %1', 7, HEADING)}${level(1, 'decimal', '%1.%2')}${level(2, 'lowerLetter', '(%3)')}
    </w:abstractNum>
    <w:abstractNum w:abstractNumId="1">${level(0, 'upperRoman', '%1.', 3)}</w:abstractNum>
    ${list(1, 0)}${list(2, 1)}${list(3, 1)}
    ${list(4, 1, '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>')}`;
  const body = [
    ...[paragraph('Fees', HEADING), item('Due', 1, 1), paragraph('Aside'), item('Late', 1, 1)],
    ...[item('Interest', 1, 2), item('Costs', 1, 2), paragraph('Term', HEADING), item('Notice', 1, 1)],
    ...[item('Prices', 2, 0), item('Sites', 3, 0), item('Forms', 4, 0), item('Maps', 4, 0)],
  ];
  const { text } = await read(await withBody(body.join(''), numbering));
  expect(text.split(/\n\s*/).slice(1, -1)).toEqual([
    ...['§ 7 Fees', '7.1 Due', 'Aside', '7.2 Late', '(a) Interest', '(b) Costs', '§ 8 Term', '8.1 Notice'],
    ...['III. Prices', 'IV. Sites', 'IX. Forms', 'X. Maps'],
  ]);
});

it('keeps text apart that is raised by a distance, as LibreOffice saves it', async () => {
  const shifted = (by, text) => `<w:r><w:rPr><w:position w:val="${by}"/></w:rPr><w:t>${text}</w:t></w:r>`;
  expect((await read(await withBody(`<w:p>${shifted(1, '$450')}${shifted(8, '1')}</w:p>`))).text).toContain(
    '$450<sup>1</sup>',
  );
});
