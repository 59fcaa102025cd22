import { z } from 'zod';
import { serves } from '../../agent/approvals/usable-apps.ts';
import { type Db, durably } from '../../infra/store/store.ts';
import type { AppEnv } from '../../protocol/apps.ts';
import type { Role } from '../../protocol/visitor.ts';
import { tenantIdSchema, visitorIdSchema } from '../../protocol/visitor.ts';
import { newSecret } from '../../util/ids.ts';
import { sha256 } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';
import { orAbsent } from '../../util/validation.ts';
import type { RegisteredApp } from '../apps/app.ts';
import { addInstallation } from '../apps/installations.ts';
import { scopeListSchema } from '../apps/scopes.ts';
import { updateTenant } from '../identity/tenants.ts';
import { type ConsentRequest, callbackUrl, findClient, openConsentRequest } from './authorize.ts';
import type { Dependencies } from './dependencies.ts';
import { OAuthError } from './errors.ts';
import { findInstalled, type Installed } from './installed.ts';
import { signInScopes } from './sign-in.ts';
import { tickets } from './tickets.ts';

export const CONSENT_PATH = '/apps/consent';

/** People choose these names, and an odd one must not keep them from installing. */
const shownName = orAbsent(z.string().transform((name) => oneLine(name.replace(/\p{Bidi_Control}/gu, ''), 120)));

export const vouchSchema = z.strictObject({
  consent_request: z.string().describe("From the sign-in page's query."),
  tenant_id: z.string().trim().pipe(tenantIdSchema),
  visitor_id: z.string().trim().pipe(visitorIdSchema),
  role: z.enum(['owner', 'staff']),
  tenant_name: shownName.describe("Is kept as the tenant's name."),
  visitor_name: shownName,
  scopes: scopeListSchema.nullish().describe('The most that this member gets by signing in to an installed app.'),
});

/** The person who gave an authorization. */
export interface Person {
  id: string;
  role: Role;
  name?: string;
}

interface Consent {
  request: ConsentRequest;
  tenantId: string;
  visitor: Person;
  epoch: number;
  /** The scopes that the host named for this member. */
  named?: string[];
}

const consents = tickets<Consent>('consent', 10 * 60_000);
export const codes = tickets<Consent & { installationId: string; signIn?: true }>('code', 2 * 60_000);

export interface ConsentView {
  app: RegisteredApp;
  request: ConsentRequest;
  tenantName: string;
  visitor: Person;
  env: AppEnv;
  installed?: Installed;
  /** Why this person can only go back. */
  obstacle?: 'not_owner' | 'no_access' | 'tenant_suspended' | 'app_suspended' | 'not_published';
}

const expired = () => new OAuthError('invalid_request', 'This page has expired, or was already answered.');

/** The host says who is signed in. The returned address works only in the browser that started the install. */
export async function vouch(deps: Dependencies, body: z.output<typeof vouchSchema>): Promise<string> {
  const { store, keyring, publicUrl } = deps;
  const { tenant_id: tenantId, visitor_id: id, role, tenant_name, visitor_name: name } = body;
  const request = openConsentRequest(keyring, body.consent_request);
  const ticket = newSecret('ct');
  // A request that is too old still gets an address, where the page says so: the host has no case to handle.
  if (request.expiresAt > Date.now()) {
    await updateTenant(store, tenantId, { name: tenant_name || undefined });
    const epoch = await epochOf(store.db, tenantId, id);
    await consents.put(store.db, ticket, {
      request,
      tenantId,
      visitor: { id, role, name },
      epoch,
      named: body.scopes ?? undefined,
    });
  }
  return `${publicUrl()}${CONSENT_PATH}?ticket=${ticket}`;
}

/** Gives the screen to show, or, for a member of an account that has the app, the way back to it with a code. */
export async function openConsent(
  deps: Dependencies,
  ticket: string,
  cookieFor: (request: ConsentRequest) => string | undefined,
): Promise<ConsentView | { redirectTo: string }> {
  const { db } = deps.store;
  const consent = await consents.read(db, ticket);
  if (!consent) throw expired();
  if (consent.request.browser !== sha256(cookieFor(consent.request) ?? '')) {
    // An attacker may have sent this person their own sign-in link. Spend the ticket, so the attacker cannot use it.
    await consents.take(db, ticket);
    throw new OAuthError('access_denied', 'This was started in another browser, or cookies are blocked.');
  }
  const view = await viewOf(db, consent);
  const scopes = signInScopes(view, consent.named);
  if (!scopes || !view.installed) return view;

  if (!(await consents.take(db, ticket))) throw expired();
  const code = newSecret('ac');
  const request = { ...consent.request, scopes };
  await codes.put(db, code, { ...consent, request, installationId: view.installed.id, signIn: true });
  return { redirectTo: callbackUrl(deps, request, { code }) };
}

/** Where to send the browser: back to the app, with a code or a refusal. */
export function decideConsent(
  deps: Dependencies,
  ticket: string,
  cookie: string | undefined,
  approved: boolean,
): Promise<string> {
  // A double click sends the form twice and the browser follows only the second reply, so both lead to one code.
  const [own, other] = deps.keyring.signatures(`code for ${ticket}`).map((signature) => `ac_${signature}`);
  return durably(deps.store, async (db) => {
    const waiting = await consents.take(db, ticket);
    // While the secret is rotated, the first click may have reached a replica that signs with the other one.
    const code = other && !waiting && (await codes.read(db, other)) ? other : (own as string);
    const consent = waiting ?? (approved ? await codes.read(db, code) : undefined);
    if (!consent || consent.request.browser !== sha256(cookie ?? '')) throw expired();
    const { request, tenantId } = consent;
    if (!waiting) return callbackUrl(deps, request, { code });

    const { env, obstacle } = await viewOf(db, consent);
    if (!approved || obstacle || request.framed) return callbackUrl(deps, request, { error: 'access_denied' });
    const { id } = await addInstallation(db, { tenant_id: tenantId, client_id: request.clientId }, env, request.scopes);
    await codes.put(db, code, { ...consent, installationId: id });
    return callbackUrl(deps, request, { code });
  });
}

async function viewOf(db: Db, { request, tenantId, visitor, epoch }: Consent): Promise<ConsentView> {
  if (!(await isUnrevoked(db, { tenantId, visitor, epoch }))) throw expired();
  const { app } = await findClient(db, request.clientId, request.redirectUri);
  const tenant = await db.selectFrom('tenants').selectAll().where('id', '=', tenantId).executeTakeFirstOrThrow();
  const [installed] = await findInstalled(db, { tenantId, clientId: app.client_id });
  const env = app.test_tenant_id === tenantId ? 'development' : (installed?.env ?? 'production');

  function obstacle(): ConsentView['obstacle'] {
    if (tenant.suspended) return 'tenant_suspended';
    if (!serves(app.status, env)) return app.status === 'suspended' ? 'app_suspended' : 'not_published';
    if (visitor.role === 'owner') return undefined;
    return installed ? 'no_access' : 'not_owner';
  }
  return { app, request, tenantName: tenant.name ?? tenantId, visitor, env, installed, obstacle: obstacle() };
}

/** False once the visitor has been revoked. */
export async function isUnrevoked(db: Db, then: { tenantId: string; visitor: { id: string }; epoch: number }) {
  return then.epoch === (await epochOf(db, then.tenantId, then.visitor.id));
}

async function epochOf(db: Db, tenantId: string, id: string): Promise<number> {
  const visitor = db.selectFrom('visitors').select('epoch').where('tenant_id', '=', tenantId).where('id', '=', id);
  return (await visitor.executeTakeFirst())?.epoch ?? 0;
}
