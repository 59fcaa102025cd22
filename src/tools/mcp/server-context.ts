import type { Egress } from '../../infra/egress/index.ts';
import { type RemoteServer, scopeKey } from './server.ts';

/** What is remembered about one scope of one server, from turn to turn. */
export interface Memory {
  /** Replaced when the server's tools change, which voids the lists that were fetched under it. */
  listStamp: object;
  skip?: { until: number; error: Error };
  /** The length of the shortest page context that the server refused. */
  refusedContextChars: number;
}

/** One turn's use of one server. */
export class ServerContext {
  readonly server: RemoteServer;
  readonly key: string;
  readonly egress: Egress;
  readonly #recall: (key: string) => Memory;
  #noticed = false;

  constructor(server: RemoteServer, egress: Egress, recall: (key: string) => Memory) {
    this.server = server;
    this.key = scopeKey(server);
    this.egress = egress;
    this.#recall = recall;
  }

  memory(): Memory {
    return this.#recall(this.key);
  }

  /** The server's tools seem to have changed, so the next turn lists them again. */
  voidLists(): void {
    this.memory().listStamp = {};
  }

  noticeDroppedContext(): void {
    if (this.#noticed) return;
    this.#noticed = true;
    const message = `${this.server.name} refused the page context as too large, so it was left out.`;
    this.server.onNotice?.('page_context_dropped', message);
  }

  /** For what outlives the turn, which its callbacks would keep in memory. */
  withoutTurn(): ServerContext {
    const { onNotice, onListed, pageContext, ...server } = this.server;
    return new ServerContext(server, this.egress, this.#recall);
  }
}
