import { type Query, withQuery } from '../api.ts';
import { momentOf } from '../parts/moment.tsx';

/** The audit record with these filters, from a time in Unix milliseconds. */
export const auditHref = (filters: Query, from?: number): string =>
  withQuery('#/audit', { ...filters, ...momentOf('since', from) });
