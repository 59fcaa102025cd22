import { asEscapes } from '../../util/text.ts';

/** Control characters, characters that hide or reorder text or mimic a space, and long runs of combining marks. */
const UNPRINTABLE = /(?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]|(?<=\p{M}{4})\p{M}/gu;
/** Tabs, spaces, and the joiners and selectors that emoji and several scripts are written with. */
const PART_OF_PROSE = /[\t\n\p{Zs}]|\u200c|\u200d|\ufe0e|\ufe0f/u;

/** Makes text safe to print on one line. Characters that control the terminal or hide become JSON escapes. */
export function printable(line: string): string {
  return line.replace(UNPRINTABLE, asEscapes);
}

/** As `printable`, for running text, which keeps its line breaks. */
export function printableProse(text: string): string {
  return text
    .replaceAll('\r', '')
    .replace(UNPRINTABLE, (found) => (PART_OF_PROSE.test(found) ? found : asEscapes(found)));
}

/** Indented JSON that parses back to the very same value. */
export function printableJson(value: unknown): string[] {
  return JSON.stringify(value, null, 2).split('\n').map(printable);
}
