import { z } from 'zod';
import { tenantIdSchema } from '../../protocol/visitor.ts';
import { slugify } from '../../tools/naming.ts';
import { bearerTokenSchema } from '../../util/validation.ts';
import { endpointSchema } from './endpoint.ts';

const serverSchema = z
  .strictObject({
    name: z.string().trim().min(1).max(64),
    url: endpointSchema('Give them in "token" or "headers"'),
    token: bearerTokenSchema.optional(),
    headers: z.record(z.string().regex(/^[\w-]+$/), bearerTokenSchema).default({}),
    tenants: z.array(z.string().trim().pipe(tenantIdSchema)).min(1).optional(),
    shared: z.boolean().default(false),
  })
  .refine(
    ({ tenants, shared }) => shared !== (tenants !== undefined),
    'this server has one credential for everyone who uses it, so give it either a list of "tenants" or "shared: true"',
  )
  .transform(({ token, headers, tenants, ...server }) => ({
    ...server,
    slug: slugify(server.name),
    tenants: tenants && new Set(tenants),
    headers: {
      ...Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
      ...(token && { authorization: `Bearer ${token}` }),
    } as Record<string, string>,
  }));

/** MCP servers that the operator adds, beside the one that the host attaches at mint. */
export const serversSchema = z.array(serverSchema).superRefine((servers, context) => {
  for (const [index, { slug }] of servers.entries()) {
    if (servers.findIndex((other) => other.slug === slug) === index) continue;
    context.addIssue({
      code: 'custom',
      path: [index, 'name'],
      message: `two servers would have the tool prefix "${slug}"`,
    });
  }
});
