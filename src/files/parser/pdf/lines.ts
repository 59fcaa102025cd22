// Finds a page's lines, and the cells into which wide gaps divide them. Distances are in font sizes unless named otherwise.
import { inReadingOrder } from './direction.ts';

export interface Span {
  left: number;
  right: number;
}

interface Placed extends Span {
  /** Grows down the page. */
  baseline: number;
  size: number;
}

/** Its place is measured along its own direction of writing, which is `angle`, in tens of degrees. */
export interface Glyph extends Placed {
  char: string;
  /** Its font does not say which character it is. */
  isUnknown: boolean;
  angle: number;
  isStruck?: boolean;
  /** An upright line, such as a cell's border, is drawn just before it. */
  followsRule?: boolean;
}

/** Glyphs that were drawn one after another, side by side. */
interface Run extends Placed {
  glyphs: Glyph[];
}

export interface TextCell extends Span {
  text: string;
}

export interface Line {
  cells: TextCell[];
  baseline: number;
  size: number;
}

const WORD_GAP = 0.14;
const CELL_GAP = { bare: 0.17, besideSpace: 0.5, withoutSpaces: 0.8 };
const SAME_LINE = 0.55;
/** A smaller glyph this far off the baseline is a superscript or subscript. */
const SHIFT = 0.12;
/** Shaped Arabic and Hebrew letters, Latin ligatures and Kangxi radicals, which fonts report in place of the ordinary characters. */
const PRESENTATION_FORMS = /[\u2f00-\u2fd5\ufb00-\ufdff\ufe70-\ufefc]+/g;
const UNSPACED_SCRIPT = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u3001-\u303f\u30fc\uff01-\uff60]/u;
const LIST_MARKER = /^([•◦▪■●○‣·\ue000-\uf8ff]|\(?(\d{1,2}|[a-z])[.)])$/;

const isSpace = (glyph?: Glyph) => glyph?.char.trim() === '';
const isLetter = (glyph?: Glyph) => /\p{L}/u.test(glyph?.char ?? '');
const gapBetween = (a: Placed, b: Placed) => Math.max(b.left - a.right, a.left - b.right) / Math.max(a.size, b.size);
const isLevel = (a: Placed, b: Placed) => Math.abs(a.baseline - b.baseline) < SAME_LINE * Math.max(a.size, b.size);

/** The boxes of joined Arabic letters can be further apart than the letters are. */
const wordGapBefore = (char: string) => (/\p{sc=Arabic}/u.test(char) ? 0.24 : WORD_GAP);

type AreNeighbours = (a: Glyph, b: Glyph) => boolean;

/** Where a page draws its spaces, a gap without one ends a cell, however narrow. TeX draws none. */
function neighbourTest(glyphs: Glyph[]): AreNeighbours {
  const bareGaps = glyphs.filter((glyph, at) => {
    const before = glyphs[at - 1];
    if (!before || !isLetter(before) || !isLetter(glyph) || !isLevel(before, glyph)) return false;
    return gapBetween(before, glyph) > CELL_GAP.bare && gapBetween(before, glyph) < CELL_GAP.withoutSpaces;
  });
  const drawsSpaces = glyphs.filter(isSpace).length >= bareGaps.length / 4;
  return (a, b) => {
    if ((a.left < b.left ? b : a).followsRule) return false;
    const beside = isSpace(a) || isSpace(b) ? CELL_GAP.besideSpace : Math.max(CELL_GAP.bare, wordGapBefore(b.char));
    const isLoose = !drawsSpaces || (UNSPACED_SCRIPT.test(a.char) && UNSPACED_SCRIPT.test(b.char));
    return gapBetween(a, b) < (isLoose ? CELL_GAP.withoutSpaces : beside) && isLevel(a, b);
  };
}

/** Closes the gaps in a word whose letters are spaced out. */
function closeLetterSpacing(glyphs: Glyph[]): void {
  const gaps = glyphs.map((glyph, at) => {
    const next = glyphs[at + 1];
    const isPair = next && [glyph, next].every((one) => isLetter(one) || isSpace(one)) && next.left > glyph.right;
    const gap = isPair && isLevel(glyph, next) ? gapBetween(glyph, next) : 0;
    return gap > 0.05 && gap < CELL_GAP.besideSpace;
  });
  for (const [at, glyph] of glyphs.entries()) {
    const isOneOfFour = gaps[at] && [0, 1, 2, 3].some((back) => [0, 1, 2, 3].every((step) => gaps[at - back + step]));
    if (isOneOfFour) glyph.right = (glyphs[at + 1] as Glyph).left;
  }
}

/** Turns East Asian text that runs down the page into lines, the rightmost first. */
function withColumnsTurned(glyphs: Glyph[]): Glyph[] {
  const isUnder = (a?: Glyph, b?: Glyph) =>
    a &&
    b &&
    UNSPACED_SCRIPT.test(b.char) &&
    Math.abs(a.left - b.left) < 0.3 * a.size &&
    Math.abs(b.baseline - a.baseline - a.size) < 0.2 * a.size;
  if (glyphs.filter((glyph, at) => isUnder(glyphs[at - 1], glyph)).length < glyphs.length / 2) return glyphs;
  let column = Number.POSITIVE_INFINITY;
  return glyphs.map((glyph) => {
    const { left, baseline, size } = glyph;
    // Punctuation sits off the middle of its column, at its upper right.
    const isAside = left - column > 0.3 * size && left - column < 0.9 * size;
    if (!isAside) column = left;
    const end = isAside ? baseline + size / 2 : baseline;
    return { ...glyph, left: end - size, right: end, baseline: -column };
  });
}

function extend(run: Run, { left, right, baseline, size }: Placed, glyphs: Glyph[]): void {
  for (const glyph of glyphs) run.glyphs.push(glyph);
  run.left = Math.min(run.left, left);
  run.right = Math.max(run.right, right);
  if (size > run.size) Object.assign(run, { baseline, size });
}

function runsOf(glyphs: Glyph[], areNeighbours: AreNeighbours): Run[] {
  const runs: Run[] = [];
  for (const glyph of glyphs) {
    const { left, right, baseline, size } = glyph;
    const run = runs.at(-1);
    const previous = run?.glyphs.at(-1);
    // Some tables are laid out with spaces. Only the first of them counts, so that the rest leave a gap.
    if (isSpace(glyph) && isSpace(previous)) continue;
    if (run && previous && areNeighbours(previous, glyph)) extend(run, glyph, [glyph]);
    else runs.push({ left, right, baseline, size, glyphs: [glyph] });
  }
  return runs;
}

/** Splits a page where the text goes back up to begin another column of prose, so that columns are read in turn. */
function sectionsOf(runs: Run[]): Run[][] {
  const isProse = (run: Run) => run.right - run.left > 8 * run.size;
  const proseCount = (some: Run[]) => {
    const width = (list: Run[]) => list.reduce((sum, { left, right }) => sum + right - left, 0);
    const prose = some.filter(isProse);
    return width(prose) > 0.6 * width(some) ? prose.length : 0;
  };
  const flows: Run[][] = [];
  for (const [at, run] of runs.entries()) {
    if ((runs[at - 1]?.baseline ?? Number.POSITIVE_INFINITY) - run.baseline > 2 * run.size) flows.push([]);
    flows.at(-1)?.push(run);
  }
  const sections: Run[][] = [];
  for (const [at, flow] of flows.entries()) {
    const [top, before = []] = [flow[0] as Run, flows[at - 1]];
    const bottom = before.at(-1)?.baseline ?? 0;
    const isNextColumn =
      proseCount(before.filter(({ baseline }) => baseline > top.baseline - top.size)) >= 3 &&
      proseCount(flow.filter(({ baseline }) => baseline < bottom + top.size)) >= 1 &&
      // A figure beside them makes them the wrapped cells of a table's row.
      !runs.some(
        (run) => isLevel(run, top) && /^[^\p{L}]*\d[^\p{L}]*$/u.test(run.glyphs.map(({ char }) => char).join('')),
      );
    if (isNextColumn || at === 0) sections.push([]);
    for (const run of flow) sections.at(-1)?.push(run);
  }
  return sections;
}

/** Keeps raised, lowered and struck text as tags, or $450 with the footnote mark 1 would read as $4501. */
function textOf({ glyphs, baseline, size }: Run): string {
  const clusters: string[] = [];
  let previous: Glyph | undefined;
  for (const glyph of glyphs) {
    const { char } = glyph;
    const shift = glyph.size < 0.92 * size && !isSpace(glyph) ? (baseline - glyph.baseline) / size : 0;
    const tag = glyph.isStruck ? 'del' : Math.abs(shift) > SHIFT && (shift > 0 ? 'sup' : 'sub');
    const text = tag ? `<${tag}>${char}</${tag}>` : char;
    const isSpaced =
      previous && gapBetween(previous, glyph) > wordGapBefore(char) && !UNSPACED_SCRIPT.test(char + previous.char);
    if (isSpaced) clusters.push(' ');
    // An accent, and the letters of a ligature, stay together when a line is reversed.
    const isAttached = previous && (previous.left === glyph.left || /\p{M}/u.test(char));
    clusters.push(isAttached && !isSpaced ? `${clusters.pop()}${text}` : text);
    if (!previous || glyph.right >= previous.right) previous = glyph;
  }
  return inReadingOrder(clusters)
    .replace(/<\/(su[pb]|del)><\1>/g, '')
    .replace(PRESENTATION_FORMS, (forms) => forms.normalize('NFKC'))
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
}

/** The words of a justified line can be as far apart as cells, but its gaps are alike and its ends match a line beside it. */
function withJustifiedJoined(runs: Run[]): Run[] {
  const lines: Run[][] = [];
  for (const [at, run] of runs.entries()) {
    const before = runs[at - 1];
    if (before && isLevel(before, run) && isSpace(before.glyphs.at(-1))) lines.at(-1)?.push(run);
    else lines.push([run]);
  }
  const ends = (line: Run[] = []) => [
    line[0]?.left ?? 0,
    line.at(-1)?.glyphs.findLast((one) => !isSpace(one))?.right ?? 0,
  ];
  const isWord = ({ glyphs }: Run) => !glyphs.slice(0, -1).some(isSpace);
  return lines.flatMap((line, at) => {
    const [first, ...rest] = line as [Run, ...Run[]];
    const gaps = rest.map((run, index) => gapBetween(line[index] as Run, run));
    const isEven = gaps.every((gap) => Math.abs(gap - (gaps[0] ?? 0)) < 0.1);
    const isProse = line.every(isWord) && line.filter(({ glyphs }) => glyphs.some(isLetter)).length > line.length / 2;
    const isFlush = (other?: Run[]) => ends(other).every((end, side) => Math.abs(end - (ends(line)[side] ?? 0)) < 1.5);
    if (rest.length === 0 || !isEven || !isProse || ![lines[at - 1], lines[at + 1]].some(isFlush)) return line;
    for (const run of rest) extend(first, run, run.glyphs);
    return first;
  });
}

function cellsOf(runs: Run[], areNeighbours: AreNeighbours): TextCell[] {
  for (const { glyphs } of runs) glyphs.sort((a, b) => a.left - b.left);
  runs.sort((a, b) => a.left - b.left);
  const joined: Run[] = [];
  for (const run of runs) {
    const last = joined.at(-1);
    const touches = last && areNeighbours(last.glyphs.at(-1) as Glyph, run.glyphs[0] as Glyph);
    const isListItem = last && joined.length === 1 && last.glyphs.length < 6 && LIST_MARKER.test(textOf(last));
    if (last && (touches || (isListItem && runs.length === 2))) extend(last, run, run.glyphs);
    else joined.push(run);
  }
  return joined.flatMap((run) => {
    const inked = run.glyphs.filter((glyph) => !isSpace(glyph));
    const [first, last] = [inked[0], inked.at(-1)];
    return first && last ? { left: first.left, right: last.right, text: textOf(run) } : [];
  });
}

function linesIn(runs: Run[], areNeighbours: AreNeighbours): Line[] {
  const rows: { main: Run; runs: Run[] }[] = [];
  for (const run of runs.toSorted((a, b) => a.baseline - b.baseline)) {
    const row = rows.at(-1);
    // A watermark or a drop cap must not gather the lines beside it.
    const reach =
      row && SAME_LINE * Math.min(Math.max(run.size, row.main.size), 1.5 * Math.min(run.size, row.main.size));
    if (row && reach && run.baseline - row.main.baseline < reach) {
      row.runs.push(run);
      if (run.size > row.main.size) row.main = run;
    } else rows.push({ main: run, runs: [run] });
  }
  const lines = rows.map(({ main: { baseline, size }, runs }) => ({
    baseline,
    size,
    cells: cellsOf(runs, areNeighbours),
  }));
  return lines.filter(({ cells }) => cells.length > 0);
}

/** The lines of each section of a page. Text at another angle, such as a watermark, makes a section of its own. */
export function linesOf(glyphs: Glyph[]): Line[][] {
  closeLetterSpacing(glyphs);
  const areNeighbours = neighbourTest(glyphs);
  const turned = withColumnsTurned(glyphs);
  return [...new Set(glyphs.map(({ angle }) => angle))].flatMap((angle) => {
    const parallel = turned.filter((glyph) => glyph.angle === angle);
    const sections = sectionsOf(withJustifiedJoined(runsOf(parallel, areNeighbours)));
    return sections.map((section) => linesIn(section, areNeighbours));
  });
}
