/** A PDF with a page for each list of lines. Readers find its objects without a table of them. */
export function pdfOf(pages) {
  const objects = pages.map((lines, index) => {
    const content = `BT /F 10 Tf 14 TL 40 800 Td ${lines.map((line) => `(${line})'`).join(' ')} ET`;
    const page = 4 + 2 * index;
    return `${page} 0 obj<</Type/Page/Parent 2 0 R/Contents ${page + 1} 0 R>>endobj
${page + 1} 0 obj<</Length ${content.length}>>stream\n${content}\nendstream endobj`;
  });
  const kids = pages.map((_, index) => `${4 + 2 * index} 0 R`).join(' ');
  return `%PDF-1.4
1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj
2 0 obj<</Type/Pages/Kids[${kids}]/Count ${pages.length}/MediaBox[0 0 595 842]/Resources<</Font<</F 3 0 R>>>>>>endobj
3 0 obj<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>endobj
${objects.join('\n')}
trailer<</Root 1 0 R>>\n%%EOF`;
}
