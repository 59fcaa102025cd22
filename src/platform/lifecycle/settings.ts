import { z } from 'zod';
import { found } from '../../util/validation.ts';

const DAYS = found('must be a whole number of days from 1 to 36500, or left out to keep these for good');
const days = z.int(DAYS).min(1, DAYS).max(36_500, DAYS).optional();

/** How long each kind of record is kept. By default, for good. */
export const retentionSchema = z.strictObject({
  chatDays: days,
  auditDays: days,
  runDays: days,
  reportDays: days,
  usageDays: days,
  webhookDays: days,
});

export type RetentionSettings = z.output<typeof retentionSchema>;
