import { barChart, lineChart, pieChart } from 'chartist';
import type { ArtifactContent } from '../../src/protocol/artifacts.ts';
import { cellText } from './download.ts';

const MAX_SLICES = 8;
const MAX_MARKED_POINTS = 40;
const MAX_LABEL_CHARS = 14;
const CHAR_PX = 6.6;
const LABEL_GAP_PX = 8;

export type ChartContent = Extract<ArtifactContent, { kind: 'chart' }>;

/** What is drawn of a chart. A pie's `series` have one value each. */
export interface Plot {
  type: ChartContent['type'];
  labels: string[];
  series: { name: string; values: (number | null)[] }[];
}

const sum = (values: (number | null)[]) => values.reduce<number>((total, value) => total + (value ?? 0), 0);

/** The slices, largest first, each named with its share. If there are many, the smallest are drawn as one. */
function slicesOf(labels: string[], values: (number | null)[], otherName: string): Plot['series'] {
  const slices = labels.map((name, at) => ({ name, value: values[at] ?? 0 })).sort((a, b) => b.value - a.value);
  if (slices.length > MAX_SLICES) {
    slices.push({ name: otherName, value: sum(slices.splice(MAX_SLICES - 1).map(({ value }) => value)) });
  }
  const total = sum(values);
  const percent = new Intl.NumberFormat(undefined, { style: 'percent', maximumFractionDigits: 1 });
  return slices.map(({ name, value }) => ({ name: `${name} (${percent.format(value / total)})`, values: [value] }));
}

export function plotOf({ type, columns, rows }: ChartContent, otherName: string): Plot {
  const labels = rows.map(([label]) => cellText(label));
  const series = columns.slice(1).map((name, index) => ({
    name,
    values: rows.map(({ [index + 1]: value }) => (typeof value === 'number' ? value : null)),
  }));
  const values = series[0]?.values ?? [];
  if (type === 'pie' && sum(values) > 0) return { type, labels: [], series: slicesOf(labels, values, otherName) };
  return { type: type === 'line' ? 'line' : 'bar', labels, series };
}

const shortened = (label: string) =>
  label.length > MAX_LABEL_CHARS ? `${label.slice(0, MAX_LABEL_CHARS - 1).trimEnd()}…` : label;

/** Draws the plot for a container of this width. Returns a function that removes it. */
export function draw(container: HTMLElement, { type, labels: whole, series }: Plot, widthPx: number): () => void {
  const values = series.map((one) => one.values);
  if (type === 'pie') {
    const pie = pieChart(container, { series: values.map(sum) }, { showLabel: false });
    return () => pie.destroy();
  }
  const labels = whole.map(shortened);
  const labelPx = Math.max(1, ...labels.map((label) => label.length)) * CHAR_PX + LABEL_GAP_PX;
  const compact = new Intl.NumberFormat(undefined, { notation: 'compact', maximumSignificantDigits: 4 });
  const valueAxis = {
    offset: 44,
    scaleMinSpace: 40,
    labelTransform: (value: unknown) => compact.format(Number(value)),
  };
  const lengthPx = widthPx - valueAxis.offset - 30;
  // Names that do not fit side by side go down the side, where each has a line, as long as there are few.
  const horizontalBars = type === 'bar' && labelPx * labels.length > lengthPx && labels.length * series.length <= 14;
  const every = horizontalBars ? 1 : Math.ceil((labelPx * labels.length) / lengthPx);
  const labelAxis = {
    showGrid: false,
    labelTransform: (_: unknown, at: number) => (at % every === 0 ? labels[at] : null),
  };
  const barPx = Math.min(36, ((horizontalBars ? 190 : lengthPx) / labels.length / series.length) * 0.72);
  container.style.setProperty('--ct-bar-width', `${barPx}px`);
  const data = { labels, series: values };
  const chart =
    type === 'line'
      ? lineChart(container, data, {
          axisX: labelAxis,
          axisY: valueAxis,
          lineSmooth: false,
          showPoint: labels.length <= MAX_MARKED_POINTS || values.some((line) => line.includes(null)),
        })
      : barChart(container, data, {
          horizontalBars,
          chartPadding: { top: 10, right: 20, bottom: 5, left: 10 },
          reverseData: horizontalBars,
          seriesBarDistance: barPx,
          axisX: horizontalBars ? { ...valueAxis, offset: 24 } : labelAxis,
          axisY: horizontalBars ? { showGrid: false, offset: labelPx } : valueAxis,
        });
  return () => chart.destroy();
}
