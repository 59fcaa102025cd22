const compact = new Intl.NumberFormat(undefined, { notation: 'compact', maximumFractionDigits: 1 });

export const NONE = '–';

export const count = (value: number): string => (value < 10_000 ? value.toLocaleString() : compact.format(value));

/** Cents, or two significant digits of an amount below ten cents. An unknown cost is not shown as zero. */
export function dollars(usd: number | null | undefined): string {
  if (usd == null) return NONE;
  const digits = usd > 0 && usd < 0.1 ? { maximumSignificantDigits: 2 } : {};
  return usd.toLocaleString(undefined, { style: 'currency', currency: 'USD', ...digits });
}

export function duration(ms: number | null | undefined): string {
  if (ms == null) return NONE;
  return ms < 1000 ? `${Math.round(ms)} ms` : `${compact.format(ms / 1000)} s`;
}

export const percent = (part: number, whole: number): string =>
  whole === 0 ? NONE : (part / whole).toLocaleString(undefined, { style: 'percent', maximumFractionDigits: 1 });

/** "in_review" becomes "In review". */
export const humanize = (code: string): string => code.charAt(0).toUpperCase() + code.slice(1).replaceAll('_', ' ');

export const tokensIn = (usage: { prompt_tokens: number; completion_tokens: number }): number =>
  usage.prompt_tokens + usage.completion_tokens;

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
