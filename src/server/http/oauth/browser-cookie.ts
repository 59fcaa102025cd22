import type { FastifyRequest } from 'fastify';
import { newSecret } from '../../../util/ids.ts';

export const isFramed = ({ headers }: FastifyRequest): boolean =>
  ['iframe', 'frame'].includes(String(headers['sec-fetch-dest']));

/**
 * The cookies that tie an authorization to the browser that began it. A frame on another site gets no Lax cookie, so
 * it has one of its own, which the browser keeps apart for each top-level site.
 */
export function browserCookies(publicUrl: () => string) {
  const secure = () => publicUrl().startsWith('https:');
  // The prefix keeps a sibling subdomain from planting a cookie of its own.
  const nameOf = (framed: boolean) => `${secure() ? '__Host-' : ''}turnpike_${framed ? 'frame' : 'consent'}`;
  const read = ({ headers }: FastifyRequest, framed: boolean) =>
    new RegExp(`(?:^|;) *${nameOf(framed)}=(cb_[\\w-]{43})(?:;|$)`).exec(headers.cookie ?? '')?.[1];

  return {
    read,
    /** A browser keeps its cookie, so that two tabs do not undo each other. */
    issue(request: FastifyRequest, framed: boolean): { cookie: string; header: string } {
      const cookie = read(request, framed) ?? newSecret('cb');
      const reach = framed ? 'SameSite=None; Secure; Partitioned' : `SameSite=Lax${secure() ? '; Secure' : ''}`;
      return { cookie, header: `${nameOf(framed)}=${cookie}; Path=/; Max-Age=3600; HttpOnly; ${reach}` };
    },
  };
}
