import { cut } from '../../util/text.ts';

/** Eight of these fit in one result. */
const PASSAGE_CHARS = 1_500;

export interface Passage {
  startLine: number;
  endLine: number;
  startByte: number;
  text: string;
}

/** Splits a text, losing nothing. A passage ends at a blank line if one is near, or else at a line's end. */
export function* passagesOf(whole: string): Generator<Passage> {
  let startLine = 1;
  let startByte = 0;
  for (let start = 0; start < whole.length; ) {
    const most = cut(whole.slice(start), PASSAGE_CHARS);
    const text = start + most.length === whole.length ? most : most.slice(0, endOf(most));
    const breaks = text.split('\n').length - 1;
    yield { startLine, endLine: startLine + breaks - Number(text.endsWith('\n')), startByte, text };
    start += text.length;
    startLine += breaks;
    startByte += Buffer.byteLength(text);
  }
}

function endOf(text: string): number {
  const ends = ['\n\n', '\n\r\n', '\n', ' '].map((gap) => text.lastIndexOf(gap) + gap.length);
  return ends.find((end) => end > text.length / 2) ?? text.length;
}
