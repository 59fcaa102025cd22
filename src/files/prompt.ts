import { cut } from '../util/text.ts';
import { type Attachment, imagesOf, isImage, type TableOutline } from './attachment.ts';

/** A workbook can have hundreds of sheets, and a sheet thousands of columns. */
const OUTLINE_CHARS = 6_000;

function outlineOf(tables: TableOutline[], truncated?: boolean): string {
  const lines = tables.map(({ sheet, columns, rowCount, lastRow }) => {
    const table = sheet === undefined ? 'A table' : `Sheet ${JSON.stringify(sheet)}`;
    const end = truncated && lastRow ? `. Its last row is ${lastRow}` : '';
    return `${table}: ${rowCount} ${rowCount === 1 ? 'row' : 'rows'}, with the columns ${JSON.stringify(columns)}${end}`;
  });
  const outline = lines.join('\n');
  return outline.length > OUTLINE_CHARS ? `${cut(outline, OUTLINE_CHARS)}… (this list is cut)` : outline;
}

/** What the model reads about an attachment. A file's name is no more the user's own word than its content. */
export function attachmentText(
  file: Attachment,
  shown: ReadonlyMap<Attachment, unknown>,
  untrusted: (text: string) => string,
  giver = 'The user attached',
): string {
  if (isImage(file)) {
    return `${giver} an image${shown.has(file) ? '' : ', which is no longer shown here'}:\n${untrusted(file.name)}`;
  }
  const { name, text, truncated, gaps = [], tables = [] } = file;
  const head = [`Name: ${name}`, outlineOf(tables, truncated), ...gaps.map((gap) => `Note: ${gap}`)]
    .filter(Boolean)
    .join('\n');
  const pages = (areShown: boolean) =>
    imagesOf(file).flatMap((page) => (shown.has(page) === areShown ? page.name : []));
  const [visible, gone] = [pages(true).join(', '), pages(false).join(', ')];
  return [
    `${giver} a file:\n${untrusted(`${head}\n\n${text}`)}`,
    truncated && '[The file was cut: only its start is shown. Say so if the rest may matter.]',
    visible && `[This message has pictures of these pages of the file, in this order: ${visible}.]`,
    gone && `[The pictures of these pages are no longer shown here: ${gone}.]`,
  ]
    .filter(Boolean)
    .join('\n');
}
