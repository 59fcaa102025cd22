import type { FastifyInstance } from 'fastify';
import type { AuthorityReply, HostClient } from 'turnpike/host';
import { type User, userSchema } from './shop/tokens.ts';

export const AUTHORITY_PATH = '/api/authority';

type Access = Omit<Extract<AuthorityReply, { active: true }>, 'active'>;

/** Before each scheduled run, Turnpike asks whether the task's owner is still active, and for fresh credentials. */
export function serveAuthority(site: FastifyInstance, turnpike: HostClient, accessOf: (user: User) => Promise<Access>) {
  site.register(async (route) => {
    // The signature is over the bytes as they were sent.
    route.addContentTypeParser('application/json', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
    route.post<{ Body?: Buffer }>(AUTHORITY_PATH, async ({ body = '', headers }): Promise<AuthorityReply> => {
      const asked = turnpike.verify(body, headers);
      if (asked.type !== 'visitor.authority') return { active: false };
      // A real host looks the user up in its database. Here a user's id is their role.
      const { data: user } = userSchema.safeParse({ shop: asked.tenant_id, role: asked.visitor_id });
      return user ? { active: true, ...(await accessOf(user)) } : { active: false };
    });
  });
}
