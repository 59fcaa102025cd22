import { z } from 'zod';

const WILDCARD_LABEL = 'any-subdomain';

/** `*`, an exact origin, or an origin whose host starts with `*.` for subdomains of any depth. */
export const originSchema = z
  .string()
  .trim()
  .transform((text, context): string | RegExp => {
    if (text === '*') return text;
    const url = URL.parse(text.replace('://*.', `://${WILDCARD_LABEL}.`));
    if (!url?.host || url.host.includes('*') || url.pathname.length > 1 || url.search || url.hash || url.username) {
      context.addIssue(
        `${JSON.stringify(text)} is not an origin, such as https://app.example.com or https://*.example.com`,
      );
      return z.NEVER;
    }
    const origin = `${url.protocol}//${url.host}`;
    if (!text.includes('*')) return origin;
    return new RegExp(`^${origin.replace(/[^\w:/-]/g, '\\$&').replace(WILDCARD_LABEL, '[a-z0-9_.-]+')}$`);
  });
