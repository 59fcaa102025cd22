export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export const figure = (value) => value.toLocaleString('en', { maximumSignificantDigits: 3 });

/** The median of the rounds, then their lowest and highest. */
export function spread(values) {
  const range = values.length > 1 ? ` (${figure(Math.min(...values))}–${figure(Math.max(...values))})` : '';
  return figure(median(values)) + range;
}

/** Divides round by round, so that a machine's drift cancels out. */
export function ratio(values, base) {
  return values === base ? '1' : spread(values.map((value, round) => value / base[round]));
}

export function table(headings, rows) {
  return [headings, headings.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
