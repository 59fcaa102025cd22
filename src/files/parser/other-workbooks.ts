// Reads OpenDocument (.ods) and Excel 97-2003 (.xls) workbooks, whose cells the library gives as text.
import { type Block, type Inline, toDocument } from '@firecrawl/anydoc';
import { FileProblem } from '../problem.ts';
import type { DocumentJob, Parsed } from './job.ts';
import { type Sheet, workbookOf } from './sheets.ts';

const inlineText = ({ text, content = [], kind }: Inline): string =>
  text ?? (String(kind) === 'lineBreak' ? '\n' : content.map(inlineText).join(''));
const blockText = ({ content = [] }: Block) => content.map(inlineText).join('');

export async function readOtherWorkbook({ bytes, maxChars }: DocumentJob): Promise<Parsed> {
  const { blocks } = await toDocument(bytes).catch((error) => {
    if (error.code !== 'encrypted') throw error;
    throw new FileProblem('encrypted', 'This workbook is protected by a password. Save a copy without it.');
  });
  const sheets = blocks.flatMap(({ table }, at): Sheet[] => {
    if (!table) return [];
    const heading = blocks[at - 1];
    const grid = table.grid.map((row) => row.map(({ cell }) => cell?.blocks.map(blockText).join('\n').trim() ?? null));
    return [{ name: (heading && blockText(heading)) || 'Sheet1', grid }];
  });
  const gaps = ['Only its cells were read, and no comments, pictures or charts.'];
  return { ...workbookOf(sheets, maxChars), gaps };
}
