import JSZip from 'jszip';

const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const RELATIONS = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

const cellOf = (value, place) =>
  typeof value === 'number'
    ? `<c r="${place}"><v>${value}</v></c>`
    : `<c r="${place}" t="inlineStr"><is><t>${value}</t></is></c>`;

/** An XLSX file with one sheet of these rows. */
export function workbookOf(rows) {
  const xml = rows.map((row, index) => {
    const cells = row.map((value, column) => cellOf(value, String.fromCharCode(65 + column) + (index + 1)));
    return `<row r="${index + 1}">${cells.join('')}</row>`;
  });
  const sheet = '<sheet name="Orders" sheetId="1" r:id="a"/>';
  const relation = `<Relationship Id="a" Type="${RELATIONS}/worksheet" Target="worksheets/sheet1.xml"/>`;
  return new JSZip()
    .file('xl/workbook.xml', `<workbook ${MAIN} xmlns:r="${RELATIONS}"><sheets>${sheet}</sheets></workbook>`)
    .file('xl/_rels/workbook.xml.rels', `<Relationships>${relation}</Relationships>`)
    .file('xl/worksheets/sheet1.xml', `<worksheet ${MAIN}><sheetData>${xml.join('')}</sheetData></worksheet>`)
    .generateAsync({ type: 'nodebuffer', compression: 'DEFLATE' });
}
