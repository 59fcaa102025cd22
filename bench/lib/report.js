export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

/** The median of the rounds, then their lowest and highest. */
export function spread(values) {
  if (values.some(Number.isNaN)) return 'failed';
  const range = values.length > 1 ? ` (${figure(Math.min(...values))}–${figure(Math.max(...values))})` : '';
  return figure(median(values)) + range;
}

/** Divides round by round, so that a machine's drift cancels out. */
export const ratios = (values, base) => values.slice(0, base.length).map((value, round) => value / base[round]);

export function ratio(values, base) {
  return values === base ? '1' : spread(ratios(values, base));
}

/** The samples of the target that did best among those that pass `test`, with its `label`. */
export function best(targets, samples, test) {
  const ranked = targets
    .map((target, index) => ({ ...target, values: samples[index] }))
    .filter((target) => test(target) && !target.failure)
    .sort((a, b) => median(a.values) - median(b.values));
  return ranked[0] ?? { label: 'no peer', values: [Number.NaN] };
}

export function table(headings, rows) {
  return [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
