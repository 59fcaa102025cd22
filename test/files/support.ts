import { readFileSync } from 'node:fs';
import { deflateSync } from 'node:zlib';

/**
 * Saved by real programs: LibreOffice (Office and OpenDocument files, printed-*.pdf), XlsxWriter (styles.xlsx,
 * date1904.xlsx), Chromium (invoice.pdf, drawn.pdf,
 * statement.pdf, columns.pdf, layouts.pdf, rtl.pdf), ReportLab (form.pdf, unembedded-font.pdf) and Pillow (images,
 * scan.pdf). qpdf and msoffcrypto-tool added the passwords.
 */
export const sample = (name) => readFileSync(new URL(`samples/${name}`, import.meta.url));

export const dataUrl = (bytes, type = 'application/octet-stream') =>
  `data:${type};base64,${Buffer.from(bytes).toString('base64')}`;

/** Uploads `[name, content, type?]` files as a browser does. */
export async function upload(turnpike, { token }, files, { query = '', field = 'files[]', signal = undefined } = {}) {
  const body = new FormData();
  for (const [name, content, type] of files) body.append(field, new Blob([content], { type }), name);
  const headers = { 'x-sveda-embed-token': token };
  const url = `${turnpike.url}/sveda/documents/extract${query}`;
  const response = await fetch(url, { method: 'POST', headers, body, signal });
  return { status: response.status, ...(await response.json()) };
}

/**
 * A PDF whose pages have these contents, with the font `/F` and the picture `/I`. `page` is added to each page's
 * dictionary. Readers find its objects without a table of them.
 */
export function pdfOf(contents, page = '') {
  const objects = contents.map((content, index) => {
    const data = deflateSync(content, { level: 1 }).toString('latin1');
    return `${5 + 2 * index} 0 obj<</Type/Page/Parent 2 0 R/Contents ${6 + 2 * index} 0 R${page}>>endobj
${6 + 2 * index} 0 obj<</Filter/FlateDecode/Length ${data.length}>>stream\n${data}\nendstream endobj`;
  });
  const kids = contents.map((_, index) => `${5 + 2 * index} 0 R`).join(' ');
  const pdf = `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[${kids}]/Count ${contents.length}/MediaBox[0 0 595 842]
/Resources<</Font<</F 3 0 R>>/XObject<</I 4 0 R>>>>>>endobj
3 0 obj<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>endobj
4 0 obj<</Subtype/Image/Width 1/Height 1/ColorSpace/DeviceRGB/BitsPerComponent 8/Length 3>>stream
\xff\0\0
endstream endobj
${objects.join('\n')}
trailer<</Root 1 0 R>>\n%%EOF`;
  return Buffer.from(pdf, 'latin1');
}

/** The content that prints `text`, at a distance from the page's left and top. */
export const print = (left, top, text, size = 10) => `BT /F ${size} Tf ${left} ${842 - top} Td (${text}) Tj ET\n`;

/** The content that covers a page with a red picture. */
export const SCAN = 'q 595 0 0 842 0 0 cm /I Do Q\n';

/** Reads `[name, content]` as a client that has the server keep it. */
export const keep = async (turnpike, visitor, file) =>
  (await upload(turnpike, visitor, [file], { query: '?keep=true' })).items[0];
