import { readFileSync } from 'node:fs';

/**
 * Saved by real programs: LibreOffice (DOCX, DOC, XLSX), Chromium (invoice.pdf), ReportLab (form.pdf,
 * unembedded-font.pdf) and Pillow (images, scan.pdf). qpdf and msoffcrypto-tool added the passwords.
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

/** A PDF of one page, whose content is `deflated`. Readers find its objects without a table of them. */
export function pdfWith(deflated) {
  const head = `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>>endobj
4 0 obj<</Filter/FlateDecode/Length ${deflated.length}>>stream\n`;
  return Buffer.concat([Buffer.from(head), deflated, Buffer.from('\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF')]);
}
