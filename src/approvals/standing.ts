import type { Visitor } from '../identity/visitor.ts';
import { sha256 } from '../json.ts';
import type { Db } from '../store/store.ts';
import type { Source, Tool } from '../tools/source.ts';
import type { Brake, Circumstances, GrantState } from './clearance.ts';

/** The stored facts that clearance needs, as they were at one moment. */
export type Standing = (tool: Tool, source: Source) => Pick<Circumstances, 'brake' | 'standingGrant' | 'chatGrant'>;

/** What a grant or a card covers: this definition, at this address. */
export function bindingOf(tool: Tool, source: Source): string {
  return sha256(`${tool.digest} ${source.address}`);
}

export const chatHolder = (chatKey: string): string => `chat:${chatKey}`;

/** Always allow belongs to the installation for an app's tool, and to the visitor for any other. */
export function standingHolder(visitorId: string, source: Pick<Source, 'id' | 'kind'>): string {
  return source.kind === 'app' ? source.id : `visitor:${visitorId}`;
}

/** Never cached, so that a revocation holds for the very next call. */
export async function readStanding(
  db: Db,
  visitor: Visitor,
  chatKey: string,
  sources: readonly Source[],
): Promise<Standing> {
  const holders = new Set([chatHolder(chatKey), ...sources.map((source) => standingHolder(visitor.id, source))]);
  const rows = await db
    .selectFrom('deployment')
    .leftJoin('tenants', (join) => join.on('tenants.id', '=', visitor.tenantId))
    .leftJoin('visitors', (join) =>
      join.on('visitors.tenant_id', '=', visitor.tenantId).on('visitors.id', '=', visitor.id),
    )
    .leftJoin('grants', (join) => join.on('grants.tenant_id', '=', visitor.tenantId).on('holder', 'in', [...holders]))
    .select(['deployment.writes_paused as all_paused', 'tenants.writes_paused', 'suspended', 'epoch'])
    .select(['holder', 'source_id', 'tool', 'binding'])
    .execute();

  const [first] = rows;
  let brake: Brake | undefined;
  if ((first?.epoch ?? 0) !== visitor.epoch) brake = 'visitor_revoked';
  else if (first?.suspended) brake = 'tenant_suspended';
  else if (first?.all_paused || first?.writes_paused) brake = 'writes_paused';

  const bindings = new Map(rows.map((row) => [`${row.holder}\0${row.source_id}\0${row.tool}`, row.binding]));
  return (tool, source) => {
    const stateOf = (holder: string): GrantState => {
      const binding = bindings.get(`${holder}\0${source.id}\0${tool.name}`);
      if (!binding) return undefined;
      return binding === bindingOf(tool, source) ? 'valid' : 'stale';
    };
    return {
      brake,
      standingGrant: stateOf(standingHolder(visitor.id, source)),
      chatGrant: stateOf(chatHolder(chatKey)),
    };
  };
}
