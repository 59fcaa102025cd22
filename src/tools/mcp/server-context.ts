import type { Egress } from '../../infra/egress/index.ts';
import type { RemoteServer } from './server.ts';

/** What is remembered about one scope of one server, from turn to turn. */
export interface ScopeState {
  /** Replaced with a new object when the server's tools change, which makes earlier listings stale. */
  listGeneration: object;
  /** After a failed listing, turns get `error` without asking the server until this time. */
  backoff?: { until: number; error: Error };
  /** The length of the shortest page context that the server refused. */
  refusedPageContextChars: number;
}

/** One turn's use of one server. */
export class ServerContext {
  readonly server: RemoteServer;
  /** The key of the scope's session, lists and backoff. */
  readonly key: string;
  readonly egress: Egress;
  readonly #stateOf: (key: string) => ScopeState;
  #notified = false;

  constructor(server: RemoteServer, egress: Egress, stateOf: (key: string) => ScopeState) {
    this.server = server;
    this.key = JSON.stringify([server.id, server.reach, server.url, server.scope]);
    this.egress = egress;
    this.#stateOf = stateOf;
  }

  state(): ScopeState {
    return this.#stateOf(this.key);
  }

  /** The server's tools seem to have changed, so the next turn lists them again. */
  invalidateListings(): void {
    this.state().listGeneration = {};
  }

  notifyPageContextDropped(): void {
    if (this.#notified) return;
    this.#notified = true;
    const message = `${this.server.name} refused the page context as too large, so it was left out.`;
    this.server.onNotice?.('page_context_dropped', message);
  }

  /** A copy for work that outlives the turn. It drops the callbacks, which would keep the turn in memory. */
  withoutTurn(): ServerContext {
    const { onNotice, onListed, pageContext, ...server } = this.server;
    return new ServerContext(server, this.egress, this.#stateOf);
  }
}
