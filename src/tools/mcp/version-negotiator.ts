import { LRUCache } from 'lru-cache';
import { isObject } from '../../util/json.ts';
import { asFailure, Failure, RPC } from './failure.ts';
import type { Operation } from './operation.ts';
import { sendOnce } from './send.ts';
import { Session } from './session.ts';
import { ALL_VERSIONS, MODERN, noCommonVersion } from './versions.ts';

const KNOWN_URLS = 10_000;
/** After this long the newest version is tried again, in case the server has learnt it. */
const VERSION_TTL_MS = 60 * 60_000;

/** Opens sessions, finding and remembering the protocol version of each URL. */
export function versionNegotiator(discard: (session: Session) => void) {
  const versions = new LRUCache<string, string>({ max: KNOWN_URLS, ttl: VERSION_TTL_MS, noUpdateTTL: true });

  /** Tries the version that worked last, then the others, newest first. */
  return async function open(operation: Operation, discover: boolean): Promise<Session> {
    const { url } = operation.context.server;
    const known = versions.get(url);
    let candidates = [...new Set([known ?? MODERN, ...ALL_VERSIONS])];
    let conclusive = true;
    let sawOffer = false;
    let reported: Failure | undefined;
    for (let version = candidates.shift(); version; version = candidates.shift()) {
      const session = new Session(version);
      operation.bytesRead = 0;
      try {
        await session.open(operation, discover || version !== known);
        if (conclusive) versions.set(url, session.version);
        return session;
      } catch (error) {
        discard(session);
        const failure = asFailure(error);
        // Some older servers crash on a method that they do not know. Try a handshake, but do not remember its version.
        const crashed = version === MODERN && (failure.status === 500 || failure.code === 'dropped');
        if (crashed) conclusive = false;
        else if (!rejectsVersion(failure) || (version === MODERN && isModernRefusal(failure))) throw failure;
        if (crashed || version !== MODERN) reported ??= failure;
        const offer: string[] | undefined = sawOffer ? undefined : offeredVersions(failure);
        if (offer?.length === 0) throw noCommonVersion();
        if (offer) [candidates, sawOffer] = [offer, true];
        if (candidates.length === 0) reported ??= failure;
      }
    }
    throw (await oldTransportFailure(operation, reported)) ?? reported;
  };
}

/** The transport of 2024-11-05 takes no POST at the server's URL, and answers a GET there with an event stream. */
async function oldTransportFailure(operation: Operation, refusal: Failure | undefined): Promise<Failure | undefined> {
  if (refusal?.status !== 404 && refusal?.status !== 405) return undefined;
  if (refusal.status === 404) {
    const probe = await sendOnce(operation, { method: 'GET', headers: {}, isCall: false }).catch(() => undefined);
    if (probe?.status !== 200 || !probe.response.headers['content-type']?.includes('event-stream')) return undefined;
  }
  const message =
    `answered HTTP ${refusal.status}, and seems to speak only the old HTTP+SSE transport. ` +
    'Use its Streamable HTTP address, which often ends in /mcp, or upgrade it to that transport';
  return new Failure('refused', message, { status: refusal.status });
}

/** An unreadable reply counts as a rejection, since some hosts answer an unknown method with an empty 202. */
function rejectsVersion({ code, status }: Failure): boolean {
  return code === 'unreadable' || (code === 'refused' && status !== 429);
}

/** Only a modern server sends these errors, so falling back to a handshake would hide the real fault. */
function isModernRefusal({ status, rpc }: Failure): boolean {
  return status === 400 && (rpc?.code === RPC.headerMismatch || rpc?.code === RPC.missingCapability);
}

/** The versions that both sides support, if the server's error lists its own. */
function offeredVersions({ rpc }: Failure): string[] | undefined {
  const offer = rpc?.code === RPC.unsupportedVersion && isObject(rpc.data) ? rpc.data.supported : undefined;
  return Array.isArray(offer) && offer.length > 0
    ? ALL_VERSIONS.filter((version) => offer.includes(version))
    : undefined;
}
