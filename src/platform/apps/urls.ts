import { z } from 'zod';
import { httpUrlSchema } from '../../util/validation.ts';

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/;

/** An app's URL, which holds no credentials and in which `faultIn` finds nothing. */
export const appUrlSchema = (faultIn: (url: URL, text: string) => string | undefined) =>
  httpUrlSchema.superRefine((text, context) => {
    const url = URL.parse(text);
    const message =
      url && (url.username || url.password ? 'must not hold a user name or password' : faultIn(url, text));
    if (message) context.addIssue({ code: 'custom', message });
  });

function redirectFault({ protocol, hostname }: URL, text: string): string | undefined {
  if (text.includes('#')) return 'must not have a fragment';
  if (text.includes('*')) return 'must not have a wildcard, since it is matched exactly';
  if (protocol !== 'https:' && !LOOPBACK.test(hostname)) return 'must start with https://, unless it is on localhost';
  return undefined;
}

export const redirectUrisSchema = z.array(appUrlSchema(redirectFault)).max(20);
