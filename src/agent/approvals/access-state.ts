import { prepared } from '../../infra/store/prepared.ts';
import type { Db } from '../../infra/store/store.ts';
import type { Visitor } from '../../platform/identity/visitor.ts';
import type { Source, Tool } from '../../tools/source.ts';
import { sha256 } from '../../util/json.ts';
import type { BlockReason, GrantState, PolicyInput } from './authorize.ts';
import { type UsableApp, usableApps } from './usable-apps.ts';

type Origin = Pick<Source, 'id' | 'traits' | 'address' | 'clientId'>;

/** The stored facts that `authorize` needs, as they were at one moment. */
export interface AccessState {
  blockReasonFor(source: Origin): BlockReason | undefined;
  grantsFor(tool: Tool, source: Origin): Pick<PolicyInput, 'alwaysGrant' | 'chatGrant'>;
}

/** What a grant or a card covers: this definition, at this address. */
export function bindingOf(tool: Tool, source: Origin): string {
  return sha256(`${tool.digest} ${source.address}`);
}

export const chatHolder = (chatKey: string): string => `chat:${chatKey}`;

/** Always allow belongs to the installation for an app's tool, and to the visitor for any other. */
export function alwaysAllowHolder(visitorId: string, source: Origin): string {
  return source.traits.alwaysAllow === 'installation' ? source.id : `visitor:${visitorId}`;
}

const selectAccessState = prepared(
  (db, { tenantId, id, holders }: { tenantId: string; id: string; holders: string[] }) =>
    db
      .selectFrom('deployment')
      .leftJoin('tenants', (join) => join.on('tenants.id', '=', tenantId))
      .leftJoin('visitors', (join) => join.on('visitors.tenant_id', '=', tenantId).on('visitors.id', '=', id))
      .leftJoin('grants', (join) => join.on('grants.tenant_id', '=', tenantId).on('holder', 'in', holders))
      .select(['deployment.writes_paused as all_paused', 'tenants.writes_paused', 'suspended', 'epoch'])
      .select(['holder', 'source_id', 'tool', 'binding']),
);

/** Never cached, so that a revocation holds for the very next call. */
export async function readAccessState(
  db: Db,
  visitor: Visitor,
  chatKey: string,
  sources: readonly Origin[],
): Promise<AccessState> {
  const holders = new Set([chatHolder(chatKey), ...sources.map((source) => alwaysAllowHolder(visitor.id, source))]);
  const { rows } = await selectAccessState(db, { tenantId: visitor.tenantId, id: visitor.id, holders: [...holders] });
  const apps = sources.some(({ clientId }) => clientId) ? await usableApps(db, visitor.tenantId) : [];

  const [first] = rows;
  function blockReasonFor({ id, clientId, address }: Origin): BlockReason | undefined {
    if ((first?.epoch ?? 0) !== visitor.epoch) return 'visitor_revoked';
    if (first?.suspended) return 'tenant_suspended';
    const isThere = (app: UsableApp) => app.sourceId === id && (app.mcpUrl === address || app.pageUrl === address);
    if (clientId && !apps.some(isThere)) return 'app_unavailable';
    return first?.all_paused || first?.writes_paused ? 'writes_paused' : undefined;
  }

  const bindings = new Map(rows.map((row) => [`${row.holder}\0${row.source_id}\0${row.tool}`, row.binding]));
  return {
    blockReasonFor,
    grantsFor(tool, source) {
      const stateOf = (holder: string): GrantState => {
        const binding = bindings.get(`${holder}\0${source.id}\0${tool.name}`);
        if (!binding) return undefined;
        return binding === bindingOf(tool, source) ? 'valid' : 'stale';
      };
      return { alwaysGrant: stateOf(alwaysAllowHolder(visitor.id, source)), chatGrant: stateOf(chatHolder(chatKey)) };
    },
  };
}

/** For a check that belongs to no chat. */
export async function readBlockReason(db: Db, visitor: Visitor, source: Origin): Promise<BlockReason | undefined> {
  return (await readAccessState(db, visitor, '', [source])).blockReasonFor(source);
}
