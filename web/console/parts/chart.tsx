import { useState } from 'preact/hooks';

interface Bar {
  label: string;
  value: number;
  /** A part of the value, drawn darker. */
  inner?: number;
  /** The text shown on hover. */
  reading: string;
}

interface ChartProps {
  title: string;
  total: string;
  note: string;
  bars: Bar[];
  scale(value: number): string;
  tone?: 'danger';
}

/** The top of the axis: the smallest round number, at least `value`, whose half is a whole number. */
function ceiling(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 10)) - 1);
  return [4, 10, 12, 16, 20, 30, 40, 60, 80, 100].map((step) => step * unit).find((top) => top >= value) ?? value;
}

export function Chart({ title, total, note, bars, scale, tone }: ChartProps) {
  const [pointed, setPointed] = useState<number>();
  const top = ceiling(Math.max(...bars.map(({ value }) => value)));
  const height = (value: number) => ({ height: value > 0 ? `max(2px, ${(100 * value) / top}%)` : '0' });
  const shown = pointed === undefined ? undefined : bars[pointed];
  const readings = bars.filter(({ value }) => value > 0).map(({ label, reading }) => `${label}: ${reading}`);
  return (
    <figure class={`chart ${tone ?? ''}`}>
      <figcaption>
        <span>{title}</span>
        <strong>{total}</strong>
        <span class="muted">{shown ? `${shown.label}: ${shown.reading}` : note}</span>
      </figcaption>
      <div class="plot" role="img" aria-label={readings.join('; ') || 'None in this period'}>
        <div class="scale">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{readings.length > 0 && value > 0 ? scale(value) : ''}</span>
          ))}
        </div>
        <div class="bars" onPointerLeave={() => setPointed(undefined)}>
          {bars.map(({ label, value, inner }, index) => (
            <div key={label} onPointerEnter={() => setPointed(index)}>
              <i class={inner === undefined ? undefined : 'outer'} style={height(value)} />
              {inner !== undefined && <i style={height(inner)} />}
            </div>
          ))}
        </div>
        <div class="axis">
          <span>{bars[0]?.label}</span>
          <span>{bars.at(-1)?.label}</span>
        </div>
      </div>
    </figure>
  );
}
