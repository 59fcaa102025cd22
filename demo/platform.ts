import type { FastifyInstance } from 'fastify';
import type { HostClient } from 'turnpike/host';
import { z } from 'zod';
import type { JsonFile } from './json-file.ts';
import type { Shops } from './shop/data.ts';
import { userSchema } from './shop/tokens.ts';

export const SIGN_IN_PATH = '/sign-in.html';

/** A real shop would look up what this member may do. */
const STAFF_SCOPES = ['READ_ORDERS', 'READ_PRODUCTS'];

const consentSchema = userSchema.extend({ consent_request: z.string() });

/** The host's two routes for an app platform: a console link for developers, and OAuth consent for customers. */
export function servePlatform(site: FastifyInstance, turnpike: HostClient, shops: JsonFile<Shops>): void {
  site.post('/api/developer', (request) => {
    const { shop } = userSchema.parse(request.body ?? {});
    return turnpike.developer(`${shop}-developer`).consoleLink({ test_tenant_id: shop });
  });

  site.post('/api/consent', (request) => {
    const { consent_request, shop, role } = consentSchema.parse(request.body);
    const tenant_name = shops.read()[shop].name;
    const scopes = role === 'staff' ? STAFF_SCOPES : undefined;
    return turnpike.oauth.vouch({ consent_request, tenant_id: shop, tenant_name, visitor_id: role, role, scopes });
  });

  // An app's page signs in from inside its frame on the dashboard, so the dashboard may frame this one page.
  site.addHook('onSend', async (request, reply) => {
    if (request.routeOptions.url !== SIGN_IN_PATH) return;
    const policy = String(reply.getHeader('content-security-policy'));
    reply.header('content-security-policy', policy.replace("frame-ancestors 'none'", "frame-ancestors 'self'"));
  });
}
