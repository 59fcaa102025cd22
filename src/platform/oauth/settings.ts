import { z } from 'zod';
import { httpUrlSchema } from '../../util/validation.ts';
import { scopeSchema } from '../apps/scopes.ts';

export const oauthSettingsSchema = z.strictObject({
  /** The host's page that says who is signed in. Without it, only the host installs apps. */
  signInUrl: httpUrlSchema.optional(),
  /** The scopes of the host's API, each with the words that the consent screen shows for it. */
  scopes: z.record(scopeSchema, z.string().trim().min(1).max(200)).default({}),
});
