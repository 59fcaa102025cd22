import { LRUCache } from 'lru-cache';
import { isObject } from '../../util/json.ts';
import { asFailure, type Failure, RPC } from './failure.ts';
import type { Operation } from './operation.ts';
import { Session } from './session.ts';
import { ALL_VERSIONS, MODERN, noCommonVersion } from './versions.ts';

const KNOWN_URLS = 10_000;
/** After this long the newest version is tried again, in case the server has learnt it. */
const VERSION_MEMORY_MS = 60 * 60_000;

/** Opens sessions, finding and remembering the protocol version of each URL. */
export class Negotiator {
  readonly #versions = new LRUCache<string, string>({ max: KNOWN_URLS, ttl: VERSION_MEMORY_MS, noUpdateTTL: true });
  readonly #discard: (session: Session) => void;

  constructor(discard: (session: Session) => void) {
    this.#discard = discard;
  }

  /** Tries the version that worked last, then the others, newest first. */
  async open(operation: Operation, greet: boolean): Promise<Session> {
    const { url } = operation.visit.server;
    const known = this.#versions.get(url);
    let candidates = [...new Set([known ?? MODERN, ...ALL_VERSIONS])];
    let decided = true;
    let heardOffer = false;
    let reported: Failure | undefined;
    for (let version = candidates.shift(); version; version = candidates.shift()) {
      const session = new Session(version);
      operation.bytesRead = 0;
      try {
        await session.open(operation, greet || version !== known);
        if (decided) this.#versions.set(url, session.version);
        return session;
      } catch (error) {
        this.#discard(session);
        const failure = asFailure(error);
        // Some older servers crash on a method that they do not know. That earns a handshake, but proves nothing.
        const crashed = version === MODERN && (failure.status === 500 || failure.code === 'dropped');
        if (crashed) decided = false;
        else if (!rejectsVersion(failure) || (version === MODERN && isModernRefusal(failure))) throw failure;
        if (crashed || version !== MODERN) reported ??= failure;
        const offer: string[] | undefined = heardOffer ? undefined : offeredVersions(failure);
        if (offer?.length === 0) throw noCommonVersion();
        if (offer) [candidates, heardOffer] = [offer, true];
        if (candidates.length === 0) reported ??= failure;
      }
    }
    throw reported;
  }
}

/** An empty 202 counts: it is how some hosts answer a method that they do not know. */
function rejectsVersion({ code, status }: Failure): boolean {
  return code === 'unreadable' || (code === 'refused' && status !== 429);
}

/** Only a server of the modern era says these, so a handshake would hide what is wrong. */
function isModernRefusal({ status, rpc }: Failure): boolean {
  return status === 400 && (rpc?.code === RPC.headerMismatch || rpc?.code === RPC.missingCapability);
}

/** Ours among the versions that the server names, if it names any. */
function offeredVersions({ rpc }: Failure): string[] | undefined {
  const offer = rpc?.code === RPC.unsupportedVersion && isObject(rpc.data) ? rpc.data.supported : undefined;
  return Array.isArray(offer) && offer.length > 0
    ? ALL_VERSIONS.filter((version) => offer.includes(version))
    : undefined;
}
