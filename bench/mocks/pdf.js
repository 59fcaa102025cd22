import { deflateSync } from 'node:zlib';

/** `shared` is object 3, and each page has two objects after it. Readers find them without a table. */
function documentOf(pages, shared) {
  const kids = pages.map((_, index) => `${4 + 2 * index} 0 R`).join(' ');
  return `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[${kids}]/Count ${pages.length}/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>>>endobj
3 0 obj${shared}endobj
${pages.join('\n')}
trailer<</Root 1 0 R>>\n%%EOF`;
}

/** A PDF with a page for each list of lines. */
export function pdfOf(pages) {
  const objects = pages.map((lines, index) => {
    const content = `BT /F 10 Tf 14 TL 40 800 Td ${lines.map((line) => `(${line})'`).join(' ')} ET`;
    const page = 4 + 2 * index;
    return `${page} 0 obj<</Type/Page/Parent 2 0 R/Contents ${page + 1} 0 R>>endobj
${page + 1} 0 obj<</Length ${content.length}>>stream\n${content}\nendstream endobj`;
  });
  return documentOf(objects, '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>');
}

/** A scan at 200 dots an inch: each page is one grey picture, of specks in rows like lines of print. */
export function scanOf(pageCount) {
  const [width, height] = [1654, 2339];
  const objects = Array.from({ length: pageCount }, (_, index) => {
    const pixels = Buffer.alloc(width * height, 255);
    for (let at = 0; at < pixels.length; at += 3) {
      const isInk = Math.floor(at / width) % 44 < 20 && Math.imul(at + index, at * 0x9e37) >>> 30 === 0;
      if (isInk) pixels.fill(0, at, Math.min(at + 3, pixels.length));
    }
    const data = deflateSync(pixels).toString('latin1');
    const page = 4 + 2 * index;
    return `${page} 0 obj<</Type/Page/Parent 2 0 R/Contents 3 0 R/Resources<</XObject<</I ${page + 1} 0 R>>>>>>endobj
${page + 1} 0 obj<</Subtype/Image/Width ${width}/Height ${height}/ColorSpace/DeviceGray/BitsPerComponent 8\
/Filter/FlateDecode/Length ${data.length}>>stream\n${data}\nendstream endobj`;
  });
  const content = '595 0 0 842 0 0 cm /I Do';
  return Buffer.from(documentOf(objects, `<</Length ${content.length}>>stream\n${content}\nendstream `), 'latin1');
}
