import { z } from 'zod';
import { httpUrlSchema } from '../../util/validation.ts';

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/;

function fault(text: string): string | undefined {
  const { protocol, hostname, username, password } = new URL(text);
  if (username || password) return 'must not hold a user name or password';
  if (text.includes('#')) return 'must not have a fragment';
  if (text.includes('*')) return 'must not have a wildcard, since it is matched exactly';
  if (protocol !== 'https:' && !LOOPBACK.test(hostname)) return 'must start with https://, unless it is on localhost';
  return undefined;
}

export const redirectUrisSchema = z
  .array(
    httpUrlSchema.superRefine((text, context) => {
      const message = URL.canParse(text) && fault(text);
      if (message) context.addIssue({ code: 'custom', message });
    }),
  )
  .max(20);
