import { useState } from 'preact/hooks';

interface Bar {
  label: string;
  value: number;
  /** A part of the value, drawn darker. */
  inner?: number;
  /** The text shown on hover and on focus. */
  reading: string;
  href: string;
}

interface ChartProps {
  title: string;
  total: string;
  note: string;
  bars: Bar[];
  scale(value: number): string;
  tone?: 'danger';
  /** The values need not be whole numbers. */
  fractional?: boolean;
}

/** The top of the axis: the smallest round number, at least `value`, whose half is round too. */
function ceiling(value: number, fractional?: boolean): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, fractional ? 1e-6 : 10)) - 1);
  return [4, 10, 12, 16, 20, 30, 40, 60, 80, 100].map((step) => step * unit).find((top) => top >= value) ?? value;
}

/** A chart is one stop for the Tab key, and the arrow keys move between its bars. */
function moveFocus(event: KeyboardEvent & { currentTarget: HTMLAnchorElement }): void {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  const links = Array.from(event.currentTarget.parentElement?.querySelectorAll('a') ?? []);
  links[links.indexOf(event.currentTarget) + step]?.focus();
  event.preventDefault();
}

export function Chart({ title, total, note, bars, scale, tone, fractional }: ChartProps) {
  const [pointed, setPointed] = useState<number>();
  const top = ceiling(Math.max(...bars.map(({ value }) => value)), fractional);
  const height = (value: number) => ({ height: value > 0 ? `max(2px, ${(100 * value) / top}%)` : '0' });
  const shown = pointed === undefined ? undefined : bars[pointed];
  const last = bars.findLastIndex(({ value }) => value > 0);
  const tabStop = shown?.value ? pointed : last;
  return (
    <figure class={`chart ${tone ?? ''}`}>
      <figcaption>
        <span>{title}</span>
        <strong>{total}</strong>
        <span class="muted">{shown ? `${shown.label}: ${shown.reading}` : note}</span>
      </figcaption>
      <div class="plot">
        <div class="scale" aria-hidden="true">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{last >= 0 && value > 0 ? scale(value) : ''}</span>
          ))}
        </div>
        <div class="bars" onPointerLeave={() => setPointed(undefined)}>
          {bars.map(({ label, value, inner, reading, href }, index) =>
            value > 0 ? (
              <a
                key={href}
                href={href}
                aria-label={`${label}: ${reading}`}
                tabIndex={index === tabStop ? 0 : -1}
                onPointerEnter={() => setPointed(index)}
                onFocus={() => setPointed(index)}
                onBlur={() => setPointed(undefined)}
                onKeyDown={moveFocus}
              >
                <i class={inner === undefined ? undefined : 'outer'} style={height(value)} />
                {inner !== undefined && <i style={height(inner)} />}
              </a>
            ) : (
              <div key={href} onPointerEnter={() => setPointed(index)} />
            ),
          )}
        </div>
        <div class="axis">
          <span>{bars[0]?.label}</span>
          <span>{bars.at(-1)?.label}</span>
        </div>
      </div>
    </figure>
  );
}
