import { figure } from './report.js';

const [WIDTH, LABELS, BARS, ROW, TOP] = [680, 230, 390, 26, 40];

/** A bar for each of `[{label, value, stressed}]`, the shortest first, as SVG. */
export function barChart(title, bars) {
  const sorted = bars.toSorted((a, b) => a.value - b.value);
  const height = TOP + sorted.length * ROW + 8;
  const rows = sorted.map(({ label, value, stressed }, index) => {
    const y = TOP + index * ROW;
    const length = Math.round((BARS * value) / sorted.at(-1).value);
    return `  <text x="${LABELS - 8}" y="${y + 14}" text-anchor="end">${label}</text>
  <rect x="${LABELS}" y="${y}" width="${length}" height="18" fill="${stressed ? '#0b6bcb' : '#a3acb8'}"/>
  <text x="${LABELS + length + 6}" y="${y + 14}">${figure(value)}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="13" fill="#1c2128">
  <title>${title}</title>
  <rect width="100%" height="100%" fill="#fff"/>
  <text x="12" y="24" font-weight="bold">${title}</text>
${rows.join('\n')}
</svg>
`;
}
