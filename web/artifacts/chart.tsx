import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { Collapsible } from '../ui/collapsible.tsx';
import { useWidth } from '../ui/use-width.ts';
import { Verbatim } from '../ui/verbatim.tsx';
import { type ChartContent, draw, plotOf } from './plot.ts';
import type { Translate } from './strings.ts';
import { Table } from './table.tsx';

export function Chart({ content, t }: { content: ChartContent; t: Translate }) {
  const box = useRef<HTMLDivElement>(null);
  const width = useWidth(box);
  const plot = useMemo(() => plotOf(content, t('artifact.other')), [content]);
  useLayoutEffect(() => (box.current && width > 0 ? draw(box.current, plot, width) : undefined), [plot, width]);
  return (
    <>
      <div ref={box} class="plot" dir="ltr" role="img" aria-label={t('artifact.chart', { title: content.title })} />
      <ul class="legend">
        {plot.series.map(({ name }, index) => (
          <li key={index} class={`ct-series-${'abcdefghijkl'[index]}`}>
            <Verbatim text={name} />
          </li>
        ))}
      </ul>
      <Collapsible class="chart-data" summary={t('artifact.data')}>
        <Table {...content} t={t} />
      </Collapsible>
    </>
  );
}
