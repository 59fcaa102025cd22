/** What a tool throws when its call may have been carried out. It is a mark and not a class, so it crosses bundles. */
export const outcomeUnknown = (message: string): Error => Object.assign(new Error(message), { outcome: 'unknown' });

export const isOutcomeUnknown = (error: unknown): boolean =>
  error instanceof Error && 'outcome' in error && error.outcome === 'unknown';
