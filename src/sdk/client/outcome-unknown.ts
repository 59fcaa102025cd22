/** The error for a call that may or may not have run. It uses a property, as `instanceof` fails across bundles. */
export const outcomeUnknown = (message: string): Error => Object.assign(new Error(message), { outcome: 'unknown' });

export const isOutcomeUnknown = (error: unknown): boolean =>
  error instanceof Error && 'outcome' in error && error.outcome === 'unknown';
