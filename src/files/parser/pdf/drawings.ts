// Finds what a page's lines and boxes mean: struck text, cell borders, tick boxes and bar charts. Distances are in points.
import { groupBy } from '../../../util/group.ts';
import type { Glyph, Span } from './lines.ts';

/** `top` is greater than `bottom`. */
export interface Box extends Span {
  top: number;
  bottom: number;
}

const RULE_POINTS = 2.5;
const TICK_BOX = { least: 7, most: 16, checked: 100 };

type Measure = (box: Box) => number;

const widthOf = ({ left, right }: Span) => right - left;
const heightOf = ({ top, bottom }: Box) => top - bottom;
const middleOf = ({ left, right }: Span) => (left + right) / 2;

/** Marks the glyphs through which a thin line is drawn, such as those of an old price, and those just after a border. */
export function markRules(glyphs: Glyph[], boxes: Box[]): void {
  const level = groupBy(
    boxes.filter((box) => heightOf(box) <= RULE_POINTS),
    ({ top, bottom }) => Math.round(-(top + bottom) / 2),
  );
  const upright = groupBy(
    boxes.filter((box) => widthOf(box) <= RULE_POINTS),
    (box) => Math.round(middleOf(box)),
  );
  for (const [at, glyph] of level.size + upright.size > 0 ? glyphs.entries() : []) {
    const { left, baseline, size, angle } = glyph;
    if (angle !== 0) continue;
    const middle = middleOf(glyph);
    const crosses = (rule: Box) => rule.left < middle && middle < rule.right;
    glyph.isStruck = [0.22, 0.3, 0.38].some((up) => level.get(Math.round(baseline - up * size))?.some(crosses));
    // A line behind text that runs over it divides nothing.
    const before = glyphs[at - 1];
    if (!before || left - before.right < 0.04 * size || left - before.right > size) continue;
    const divides = (rule: Box) =>
      before.right <= rule.right && rule.left <= left && rule.bottom <= -baseline && rule.top >= size / 2 - baseline;
    for (let x = Math.floor(before.right); x <= Math.ceil(left); x++)
      glyph.followsRule ||= upright.get(x)?.some(divides);
  }
}

/** Whether small squares or circles stand before labels. The text does not say which of them are ticked. */
export function hasTickBoxes(glyphs: Glyph[], boxes: Box[]): boolean {
  const squares = boxes.filter(
    (box) =>
      Math.abs(widthOf(box) - heightOf(box)) < 1 && widthOf(box) > TICK_BOX.least && widthOf(box) < TICK_BOX.most,
  );
  const labels = squares
    .slice(0, TICK_BOX.checked)
    .map(({ right, top, bottom }) =>
      glyphs.find(
        ({ left, baseline }) =>
          left > right && left < right + TICK_BOX.most && -baseline > bottom - 3 && -baseline < top,
      ),
    );
  return new Set(labels.filter(Boolean)).size > 1;
}

/** The area that bars span. Bars are alike in thickness and start on one line, and unlike a table's cells they end apart. */
export function barChartArea(boxes: Box[]): number {
  const thick = boxes.filter((box) => Math.min(widthOf(box), heightOf(box)) > RULE_POINTS);
  const directions: { startOf: Measure; thicknessOf: Measure; lengthOf: Measure; placeOf: Measure; fewest: number }[] =
    [
      { startOf: (box) => box.bottom, thicknessOf: widthOf, lengthOf: heightOf, placeOf: (box) => box.left, fewest: 2 },
      // Two of these are more likely buttons or highlighted lines.
      { startOf: (box) => box.left, thicknessOf: heightOf, lengthOf: widthOf, placeOf: (box) => box.top, fewest: 3 },
    ];
  let area = 0;
  for (const { startOf, thicknessOf, lengthOf, placeOf, fewest } of directions) {
    for (const bars of groupBy(
      thick,
      (box) => `${Math.round(startOf(box))} ${Math.round(thicknessOf(box) / 2)}`,
    ).values()) {
      const lengths = new Set(bars.map((bar) => Math.round(lengthOf(bar) / 2) * 2));
      const places = [...new Set(bars.map((bar) => Math.round(placeOf(bar))))].sort((a, b) => a - b);
      if (Math.min(lengths.size, places.length) < Math.max(fewest, places.length / 2)) continue;
      const breadth = (places.at(-1) as number) - (places[0] as number) + thicknessOf(bars[0] as Box);
      area += breadth * Math.max(...lengths);
    }
  }
  return area;
}
