import { isIP } from 'node:net';
import { z } from 'zod';
import { judge, REFUSALS } from '../../infra/egress/judge.ts';
import type { Tables } from '../../infra/store/tables.ts';
import type { AppEnv } from '../../protocol/apps.ts';
import { tenantIdSchema } from '../../protocol/visitor.ts';
import { slugify } from '../../tools/naming.ts';
import { rfc3339 } from '../../util/time.ts';
import { ifUnchangedSchema } from '../../util/unchanged.ts';
import { identifier, lineSchema, orAbsent } from '../../util/validation.ts';
import { listingFields, listingSchema } from './listing.ts';
import { scopeListSchema } from './scopes.ts';
import { appUrlSchema, redirectUrisSchema } from './urls.ts';

/** Which networks an app's requests may reach, in each environment. */
export const REACH = { production: 'public', development: 'development' } as const;

/** Refuses at registration a URL that egress is certain to block. Host names are checked when they are dialled. */
function urlFault({ protocol, hostname }: URL, env: AppEnv): string | undefined {
  if (env === 'development') return undefined;
  const hint = 'A server on your own machine belongs under "development".';
  if (protocol !== 'https:') return `must start with https://. ${hint}`;
  const address = /(^|\.)localhost\.?$/.test(hostname) ? '127.0.0.1' : hostname.replace(/^\[|\]$/g, '');
  const verdict = isIP(address) ? judge({ address, https: true }, 'public', []) : 'allowed';
  return verdict === 'allowed' ? undefined : `cannot be used, since ${REFUSALS[verdict]}. ${hint}`;
}

export function urlsSchema(env: AppEnv) {
  const url = orAbsent(appUrlSchema((url) => urlFault(url, env)));
  return z.strictObject({ mcp_url: url, webhook_url: url, app_url: url });
}

const nameSchema = lineSchema(64).regex(/[\p{L}\p{N}]/u, 'must have a letter or a digit');

export const testTenantIdSchema = z.string().trim().pipe(tenantIdSchema);
export const developerIdSchema = z.string().trim().pipe(identifier(128));

const sharedFields = {
  ...listingFields,
  redirect_uris: redirectUrisSchema.optional(),
  scopes: scopeListSchema.optional().describe('The most that it may ask for. Adding one widens no installation.'),
  developer_id: developerIdSchema.nullish().describe("The host's id for its developer. A new app with one is a draft."),
  test_tenant_id: testTenantIdSchema
    .nullish()
    .describe("The developer's own tenant, where consent makes a development installation."),
};

export const newAppSchema = z.strictObject({
  name: nameSchema,
  slug: orAbsent(
    z
      .string()
      .trim()
      .refine(
        (slug) => slugify(slug) === slug,
        'must be up to 24 lower-case letters and digits, starting with a letter, with single "_" between words',
      ),
  ).describe('The prefix of its tools, fixed for good. The default is made from the name.'),
  production: urlsSchema('production').nullish(),
  development: urlsSchema('development').nullish(),
  ...sharedFields,
});

export const reviewNoteSchema = orAbsent(
  z
    .string()
    .trim()
    .max(2000)
    .regex(/^[^\0\p{Cs}]*$/u, 'must be valid Unicode without NUL'),
);

const statusSchema = z.enum(['draft', 'in_review', 'published', 'suspended']);

export const appChangesSchema = z.strictObject({
  name: nameSchema.optional(),
  status: statusSchema.optional().describe('A suspended app is sent nothing. Its installations and grants stay.'),
  status_reason: reviewNoteSchema.describe('With `status`: why, for its developer.'),
  production: urlsSchema('production').nullish().describe('Changes the URLs that it names. Null removes one, or all.'),
  development: urlsSchema('development').nullish().describe('As `production`.'),
  if_updated_at: z.iso.datetime().optional().describe('Changes nothing unless this is still its `updated_at`.'),
  if_unchanged: ifUnchangedSchema,
  ...sharedFields,
});

const urlsViewSchema = z.object({ mcp_url: z.string(), webhook_url: z.string(), app_url: z.string() }).partial();

export const appSchema = z.object({
  client_id: z.string(),
  name: z.string(),
  slug: z.string(),
  status: statusSchema,
  status_reason: z.string().nullable(),
  review_summary: z.string().nullable().describe('What its developer wrote for the reviewer.'),
  production: urlsViewSchema,
  development: urlsViewSchema,
  ...listingSchema.shape,
  redirect_uris: z.array(z.string()),
  scopes: z.array(z.string()),
  developer_id: z.string().nullable(),
  test_tenant_id: z.string().nullable(),
  created_at: z.iso.datetime(),
  updated_at: z.iso.datetime(),
});

const shownOnce = z.string().describe('Shown this once.');
export const appWithSecretSchema = appSchema.extend({ client_secret: shownOnce });
export const appWithWebhookSecretSchema = appSchema.extend({ webhook_secret: shownOnce });
export const createdAppSchema = appWithSecretSchema.extend({ webhook_secret: shownOnce });

export type AppUrls = z.output<typeof urlsViewSchema>;
export type NewApp = z.output<typeof newAppSchema>;
export type AppChanges = z.output<typeof appChangesSchema>;
export type RegisteredApp = z.output<typeof appSchema>;
export type AppWithSecret = z.output<typeof appWithSecretSchema>;
export type AppWithWebhookSecret = z.output<typeof appWithWebhookSecretSchema>;
export type CreatedApp = z.output<typeof createdAppSchema>;

export function toApp(row: Tables['apps']): RegisteredApp {
  return {
    client_id: row.client_id,
    name: row.name,
    slug: row.slug,
    status: row.status as RegisteredApp['status'],
    status_reason: row.status_reason,
    review_summary: row.review_summary,
    production: JSON.parse(row.production),
    development: JSON.parse(row.development),
    ...JSON.parse(row.listing),
    redirect_uris: JSON.parse(row.redirect_uris),
    scopes: JSON.parse(row.scopes),
    developer_id: row.developer_id,
    test_tenant_id: row.test_tenant_id,
    created_at: rfc3339(row.created_at),
    updated_at: rfc3339(row.updated_at),
  };
}
