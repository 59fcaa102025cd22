/** A stretch of Markdown that can be parsed alone. */
export interface Segment {
  source: string;
  /** Where it ends in the whole text. */
  end: number;
  /** The prefix that the next segment needs to continue a split block: a code fence or a table header. */
  carry: string;
}

/** Past this length a segment ends with its block. */
const SOFT_CHARS = 600;
/** Past this length a block is cut between lines, and a line this long between words. */
export const HARD_CHARS = 3000;
/** Of a fence's info string, only the language is carried over. */
const INFO_CHARS = 20;

const FENCE = /^\s*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})(.*)/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+\s*$/;
const LIST_ITEM = /^([-*+]|\d+[.)])\s/;

function lineAt(text: string, at: number): string {
  const stretch = text.slice(at, at + HARD_CHARS);
  const end = stretch.indexOf('\n') + 1;
  if (end > 0 || stretch.length < HARD_CHARS) return end > 0 ? stretch.slice(0, end) : stretch;
  return stretch.slice(0, stretch.lastIndexOf(' ') + 1 || undefined).replace(/[\uD800-\uDBFF]$/, '');
}

function segmentAfter(text: string, { end: start, carry }: Omit<Segment, 'source'>): Segment {
  const first = carry.split('\n', 1)[0] ?? '';
  let fence = FENCE.exec(first)?.[1] ?? '';
  let opening = first;
  let tableHead = fence ? '' : carry;
  let previous = '';
  let end = start;
  while (end < text.length) {
    const line = lineAt(text, end);
    const length = end - start;
    // A line that is still being written may yet turn out to be something else.
    const isWhole = line.endsWith('\n') || end + line.length < text.length;
    const atMargin = !fence && /^\S/.test(line);
    if (isWhole && length > SOFT_CHARS && atMargin && !previous.trim() && !LIST_ITEM.test(line)) break;
    if (isWhole && length > HARD_CHARS / 2 && !previous.endsWith('\n')) break;
    if (isWhole && length > (atMargin || fence ? HARD_CHARS : HARD_CHARS * 1.5)) break;

    const [, marks, info = ''] = FENCE.exec(line) ?? [];
    if (marks && !fence) [fence, opening] = [marks, marks + info.slice(0, INFO_CHARS)];
    else if (marks?.startsWith(fence) && !info.trim()) fence = '';
    if (fence || !line.trim()) tableHead = '';
    else if (!tableHead && previous.includes('|') && TABLE_RULE.test(line)) tableHead = previous + line;
    previous = line;
    end += line.length;
  }
  return { source: carry + text.slice(start, end), end, carry: fence ? `${opening}\n` : tableHead };
}

/**
 * Cuts Markdown into segments of bounded length, so that the cost of parsing grows no faster than the text.
 * `known` are the segments of a prefix of the same text. All but the last of them are reused.
 */
export function segmentsOf(text: string, known: readonly Segment[] = []): Segment[] {
  const segments = known.slice(0, -1);
  for (let last = segments.at(-1) ?? { end: 0, carry: '' }; last.end < text.length; ) {
    const segment = segmentAfter(text, last);
    segments.push(segment);
    last = segment;
  }
  return segments;
}

/** Whether a segment ends in the middle of a block of code. */
export const endsInCode = (segment: Segment | undefined): boolean => FENCE.test(segment?.carry ?? '');
