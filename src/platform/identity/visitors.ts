import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import { LRUCache } from 'lru-cache';
import type { z } from 'zod';
import { prepared } from '../../infra/store/prepared.ts';
import type { Store } from '../../infra/store/store.ts';
import { type VisitorRef, visitorKey } from '../../protocol/visitor.ts';
import { capabilitiesOf, type NamedPolicy } from '../../tools/capabilities.ts';
import { EVERY_TENANT } from '../../tools/knowledge/article.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { sha256 } from '../../util/json.ts';
import { parseOrRefuse } from '../../util/validation.ts';
import type { Meter } from '../usage/meter.ts';
import { type Claims, readEmbedToken, signEmbedToken, type TokenPayload } from './embed-token.ts';
import type { Keyring } from './keyring.ts';
import { type MintReply, type MintRequest, mintRequestSchema } from './mint-request.ts';
import { ensureTenant } from './tenants.ts';
import { newGeneration, revoked, suspended, type Visitor } from './visitor.ts';

const CACHE_CHARS = 2_000_000;
/** These grant nothing, so the authority callback need not repeat them. */
const KEPT_FROM_MINT = ['timezone', 'locale', 'name', 'instructions'] as const;

interface Dependencies {
  store: Store;
  keyring: Keyring;
  meter: Meter;
  policies: ReadonlyMap<string, NamedPolicy>;
  tokenLifetimeSeconds: number;
}

/** One row, even for a visitor or a tenant that is not stored. */
const selectVisitor = prepared((db, visitor: VisitorRef) =>
  db
    .selectFrom('deployment')
    .leftJoin('tenants', (join) => join.on('tenants.id', '=', visitor.tenantId))
    .leftJoin('visitors', (join) => join.on('tenant_id', '=', visitor.tenantId).on('visitors.id', '=', visitor.id))
    .select((row) =>
      row
        .selectFrom('connectors')
        .select('connectors.id')
        .where('connectors.tenant_id', 'in', ['', visitor.tenantId])
        .limit(1)
        .as('any_connector'),
    )
    .select(['epoch', 'generation', 'notes'])
    .select((query) =>
      query
        .selectFrom('knowledge_articles')
        .select('key')
        .where('tenant_id', 'in', [EVERY_TENANT, visitor.tenantId])
        .limit(1)
        .as('some_article'),
    )
    .select((query) =>
      query
        .selectFrom('installations')
        .select('installations.id')
        .where('installations.tenant_id', '=', visitor.tenantId)
        .limit(1)
        .as('some_installation'),
    )
    .select(['claims', 'minted_at', 'host_server', 'host_server_expires_at', 'instructions', 'suspended'])
    .select(['api_token', 'api_token_expires_at']),
);

type Stored = Awaited<ReturnType<typeof selectVisitor>>['rows'][number];

/** Mints embed tokens, and turns one back into the visitor it stands for. */
export class Visitors {
  readonly #deps: Dependencies;
  /** Caches only the results of cryptography. Expiry and revocation are checked on every request. */
  readonly #verified = new LRUCache<string, TokenPayload>({ maxSize: CACHE_CHARS });
  readonly #opened = new LRUCache<string, string>({ maxSize: CACHE_CHARS });

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  async mint(body: unknown): Promise<MintReply> {
    const { store, keyring, policies, tokenLifetimeSeconds } = this.#deps;
    const {
      host_mcp_url: url,
      host_mcp_token: token,
      host_api_token: apiToken,
      name,
      instructions,
      ...request
    } = parseOrRefuse(mintRequestSchema, body);
    if (request.policy !== undefined && !policies.has(request.policy)) {
      throw new TurnpikeError('invalid_request', `policy: no policy is named ${JSON.stringify(request.policy)}`);
    }
    const claims: Claims = {
      ...request,
      visitor_id: request.visitor_id ?? randomUUID(),
      role: request.role ?? 'staff',
      grants: request.grants ?? undefined,
    };
    const visitor = { tenantId: claims.tenant_id, id: claims.visitor_id };
    const now = Date.now();
    const expiresAt = now + tokenLifetimeSeconds * 1000;
    // The browser can read a token, so the name and the instructions stay on the server.
    const latest = { claims: JSON.stringify({ ...claims, name, instructions }), minted_at: now };
    const seal = (credentials: object) => keyring.seal(JSON.stringify(credentials), visitorKey(visitor));
    const attached = {
      ...(url && { host_server: seal({ url, token }), host_server_expires_at: expiresAt }),
      ...(apiToken && { api_token: seal({ token: apiToken }), api_token_expires_at: expiresAt }),
    };
    // A mint without a credential leaves the stored one in place for as long as that lasts.
    const kept = {
      host_server: sql<string>`case when visitors.host_server_expires_at > ${now} then visitors.host_server end`,
      api_token: sql<string>`case when visitors.api_token_expires_at > ${now} then visitors.api_token end`,
    };
    await ensureTenant(store.db, visitor.tenantId);
    const revocationState = await store.db
      .insertInto('visitors')
      .values({
        tenant_id: visitor.tenantId,
        id: visitor.id,
        epoch: 0,
        generation: newGeneration(),
        ...latest,
        ...attached,
      })
      .onConflict((conflict) => conflict.columns(['tenant_id', 'id']).doUpdateSet({ ...latest, ...kept, ...attached }))
      .returning(['epoch', 'generation'])
      .executeTakeFirstOrThrow();
    return {
      token: signEmbedToken(keyring, { ...claims, ...revocationState, expires_at: Math.floor(expiresAt / 1000) }),
      visitor_id: visitor.id,
      expires_in: tokenLifetimeSeconds,
    };
  }

  async authenticate(token: string): Promise<Visitor> {
    const payload = this.#payloadOf(token);
    if (!payload) throw new TurnpikeError('unauthorized', 'The embed token is missing or not valid.');
    if (payload.expires_at * 1000 <= Date.now()) {
      throw new TurnpikeError('unauthorized', 'The embed token has expired. Mint a new one.');
    }
    const ref = { tenantId: payload.tenant_id, id: payload.visitor_id };
    const row = await this.#read(ref);
    if (row.epoch !== payload.epoch || row.generation !== payload.generation) throw revoked();
    const { name, instructions } = JSON.parse(row.claims ?? 'null') ?? {};
    return this.#visitor({ ...payload, name, instructions }, row);
  }

  /** For a turn without a screen: the visitor as the host has just `confirmed`, or else as they were last minted. */
  async withoutToken(
    ref: VisitorRef,
    confirmed?: z.output<typeof mintRequestSchema>,
  ): Promise<{ visitor: Visitor; mintedAt: number | null }> {
    const row = await this.#read(ref);
    const latest = row.claims === null ? {} : JSON.parse(row.claims);
    if (!confirmed && !latest) throw new TurnpikeError('visitor_revoked', "This user's access was revoked.");
    const kept = KEPT_FROM_MINT.map((field) => [field, confirmed?.[field] ?? latest?.[field]]);
    const stated = { ...(confirmed ?? latest), ...Object.fromEntries(kept) };
    const claims = { ...stated, tenant_id: ref.tenantId, visitor_id: ref.id };
    const visitor = this.#visitor({ ...claims, role: claims.role ?? 'staff', grants: claims.grants ?? undefined }, row);
    const { host_mcp_url: url, host_mcp_token: token, host_api_token: apiToken } = confirmed ?? {};
    const renewed = {
      ...(url && token && { hostServer: { url, token } }),
      ...(apiToken && { hostApi: { token: apiToken } }),
    };
    return { visitor: { ...visitor, ...renewed }, mintedAt: row.minted_at };
  }

  #payloadOf(token: string): TokenPayload | undefined {
    const key = sha256(token);
    const payload = this.#verified.get(key) ?? readEmbedToken(this.#deps.keyring, token);
    if (payload) this.#verified.set(key, payload, { size: token.length });
    return payload;
  }

  #open(sealed: string, owner: string): string | undefined {
    const key = owner + sealed;
    const text = this.#opened.get(key) ?? this.#deps.keyring.open(sealed, owner);
    if (text) this.#opened.set(key, text, { size: key.length + text.length });
    return text;
  }

  async #read(visitor: VisitorRef): Promise<Stored> {
    return (await selectVisitor(this.#deps.store.db, visitor)).rows[0] as Stored;
  }

  #visitor(claims: Claims & Pick<MintRequest, 'name' | 'instructions'>, row: Stored): Visitor {
    if (row.suspended) {
      this.#deps.meter.refused(claims.tenant_id, 'tenant_suspended');
      throw suspended();
    }
    const ref = { tenantId: claims.tenant_id, id: claims.visitor_id };
    const policy = this.#policy(claims.policy);
    return {
      ...ref,
      role: claims.role,
      capabilities: capabilitiesOf(policy, claims.grants),
      models: policy?.models,
      name: claims.name,
      ownInstructions: claims.instructions,
      notes: row.notes === null ? undefined : JSON.parse(row.notes),
      epoch: row.epoch ?? 0,
      hasKnowledge: row.some_article !== null,
      generation: row.generation ?? undefined,
      hasStoredConnectors: row.any_connector !== null,
      hasApps: row.some_installation !== null,
      timezone: claims.timezone,
      locale: claims.locale,
      instructions: row.instructions === null ? undefined : JSON.parse(row.instructions),
      hostServer: this.#credentials(ref, row.host_server, row.host_server_expires_at),
      hostApi: this.#credentials(ref, row.api_token, row.api_token_expires_at),
    };
  }

  #policy(name: string | undefined): NamedPolicy | undefined {
    if (name === undefined) return undefined;
    const policy = this.#deps.policies.get(name);
    if (!policy) throw new TurnpikeError('policy_gone', `The token's policy "${name}" is no longer configured.`);
    return policy;
  }

  #credentials<T>(visitor: VisitorRef, sealed: string | null, expiresAt: number | null): T | 'expired' | undefined {
    if (sealed === null) return undefined;
    const opened = (expiresAt ?? 0) > Date.now() && this.#open(sealed, visitorKey(visitor));
    return opened ? JSON.parse(opened) : 'expired';
  }
}
