import { z } from 'zod';
import type { VisitorRef } from '../../protocol/visitor.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { newId } from '../../util/ids.ts';
import { parseJson } from '../../util/json.ts';
import { parseOrRefuse } from '../../util/validation.ts';
import { type MintRequest, mintRequestSchema } from '../identity/mint-request.ts';
import type { Visitor } from '../identity/visitor.ts';
import { signForHost } from '../outbox/host-signature.ts';
import { postJson } from '../outbox/post.ts';
import type { Dependencies } from './dependencies.ts';

export interface AuthorityRequest {
  type: 'visitor.authority';
  tenant_id: string;
  visitor_id: string;
  channel: 'scheduled' | 'workflow';
  task_id?: string;
  run_id?: string;
}

/** What a mint would say about the visitor now. */
export type AuthorityReply = { active: false } | ({ active: true } & Omit<MintRequest, 'tenant_id' | 'visitor_id'>);

/** `active` is required, so that a route which answers 200 to anything confirms nobody. */
const replySchema = z.looseObject({ active: z.boolean('must be true or false') });

type Purpose = Pick<AuthorityRequest, 'channel' | 'task_id' | 'run_id'>;

/** What a visitor may do right now, with no token of theirs at hand. `mintedAt` is null if they were never minted. */
export type Authority = (
  visitor: VisitorRef,
  purpose: Purpose,
) => Promise<{ visitor: Visitor; confirmed: boolean; mintedAt: number | null }>;

export function createAuthority({ settings, visitors, egress, hostApiKey }: Dependencies): Authority {
  const { hostAuthorityUrl: url, limits } = settings;

  async function askHost(url: string, { tenantId, id }: VisitorRef, purpose: Purpose) {
    const who = { tenant_id: tenantId, visitor_id: id };
    const body = JSON.stringify({ type: 'visitor.authority', ...who, ...purpose } satisfies AuthorityRequest);
    const address = { url, reach: 'internal', headers: signForHost(hostApiKey, newId('ask'), body) } as const;
    const reply = await postJson(egress, address, body, AbortSignal.timeout(limits.webhooks.timeoutMs));
    const unavailable = (why: string) =>
      new TurnpikeError('authority_unavailable', `The user's access could not be confirmed: the product ${why}.`);
    if (reply.failure || !('text' in reply)) throw unavailable(reply.failure ?? '');
    try {
      const { active, ...claims } = parseOrRefuse(replySchema, parseJson(reply.text));
      return active && parseOrRefuse(mintRequestSchema, { ...claims, ...who });
    } catch (error) {
      throw unavailable(`sent an answer that cannot be used (${(error as Error).message})`);
    }
  }

  return async (ref, purpose) => {
    const confirmed = url === undefined ? undefined : await askHost(url, ref, purpose);
    if (confirmed === false) throw new TurnpikeError('visitor_left', 'The product says that this user has left.');
    return { ...(await visitors.withoutToken(ref, confirmed)), confirmed: confirmed !== undefined };
  };
}
