/** Text from a tool, made safe to put among Markdown. */
export const escapeMarkdown = (text: string): string => text.replace(/[\\`*_[\]<>|~]/g, '\\$&').replace(/\s+/g, ' ');

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`;

/** A table with a column for each key of a row. Quantities and money are set to the right. */
export function table(rows: Record<string, string | number>[]): string {
  const [first = {}] = rows;
  const line = (cells: string[]) => `| ${cells.join(' | ')} |`;
  return [
    line(Object.keys(first)),
    line(Object.values(first).map((cell) => (/^\$?[\d,.]+$/.test(`${cell}`) ? '--:' : '---'))),
    ...rows.map((row) => line(Object.values(row).map((cell) => escapeMarkdown(`${cell}`)))),
  ].join('\n');
}
