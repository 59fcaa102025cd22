import { setTimeout as sleep } from 'node:timers/promises';
import { durably } from '../../infra/store/store.ts';
import { forgetClient } from './catalog.ts';
import { currentClient, METADATA_PATH } from './clients.ts';
import {
  askToReconnect,
  type Connection,
  type OAuthCredentials,
  readConnection,
  sealCredentials,
  tokenFields,
} from './connections.ts';
import type { Connector } from './definition.ts';
import type { Dependencies } from './dependencies.ts';
import { fetchThrough, loadOAuthClient, oauthCodeOf, Unanswered } from './oauth-client.ts';
import { enqueueRevocation } from './revocation.ts';

/** Long, since giving up on a reply that was on its way loses a rotated token. */
const REFRESH_TIMEOUT_MS = 30_000;
const POLL_MS = 100;
/** The pauses between attempts to store new tokens, which exist nowhere else until then. */
const SAVE_PAUSES_MS = [0, 500, 2_000, 8_000, 30_000];
/** The standard's code, then GitHub's and Slack's. */
const CLIENT_FAULTS = ['invalid_client', 'incorrect_client_credentials', 'invalid_client_id', 'bad_client_secret'];
const PASSING_FAULTS = [
  ...['temporarily_unavailable', 'too_many_requests', 'slow_down'],
  // Slack's, which come with the status 200.
  ...['internal_error', 'fatal_error', 'service_unavailable', 'request_timeout', 'ratelimited'],
];

/**
 * Refreshes tokens, once for all who meet the same old ones. A provider may revoke the whole grant if a refresh token
 * is used twice, so a lease in the database lets one process at a time do it.
 */
export class Refresher {
  readonly #deps: Dependencies;
  readonly #underWay = new Map<string, Promise<boolean>>();

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /**
   * Resolves once the stored connection has moved on from `connection`: it has new tokens, has expired or is gone.
   * False if the provider could not be asked, which changes nothing. The work goes on if its caller stops waiting.
   */
  refresh(connector: Connector, connection: Connection, credentials: OAuthCredentials): Promise<boolean> {
    const key = `${connection.id} ${connection.version}`;
    const work =
      this.#underWay.get(key) ??
      this.#refreshOrWait(connector, connection, credentials).finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, work);
    return work;
  }

  /** Waits for the refreshes under way, whose tokens would be lost with the process. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#underWay.values());
  }

  async #refreshOrWait(connector: Connector, connection: Connection, credentials: OAuthCredentials): Promise<boolean> {
    const { store, settings } = this.#deps;
    const { leaseMs } = settings.limits;
    const { id, version } = connection;
    const unchanged = (db = store.db) => db.updateTable('connections').where((where) => where.and({ id, version }));

    for (let row: Connection | undefined = connection; ; row = await readConnection(store.db, id)) {
      if (row?.version !== version || row.reconnect === 'expired') return true;
      const leftMs = row.refreshing_until - Date.now();
      // A lease that ends far ahead was taken before the clock was set back.
      if (leftMs <= 0 || leftMs > 2 * leaseMs) {
        const { numUpdatedRows } = await unchanged()
          .set({ refreshing_until: Date.now() + leaseMs })
          .where('refreshing_until', '=', row.refreshing_until)
          .where((where) => where('reconnect', 'is', null).or('reconnect', '!=', 'expired'))
          .executeTakeFirstOrThrow();
        if (numUpdatedRows > 0n) break;
      }
      await sleep(POLL_MS);
    }

    const leaseUntil = (refreshing_until: number) =>
      unchanged()
        .set({ refreshing_until })
        .execute()
        .catch(() => {});
    const heartbeat = setInterval(() => leaseUntil(Date.now() + leaseMs), leaseMs / 3);
    try {
      return await this.#exchange(connector, connection, credentials);
    } finally {
      clearInterval(heartbeat);
      await leaseUntil(0);
    }
  }

  async #exchange(connector: Connector, connection: Connection, credentials: OAuthCredentials): Promise<boolean> {
    const { store, keyring, egress, log, publicUrl } = this.#deps;
    const { metadata, resource, refreshToken = '' } = credentials;
    const { refreshAuthorization } = await loadOAuthClient();
    let renewed: OAuthCredentials;
    try {
      const tokens = await refreshAuthorization(metadata.issuer, {
        metadata,
        resource,
        refreshToken,
        clientInformation: currentClient(credentials, connector),
        fetchFn: fetchThrough(egress, REFRESH_TIMEOUT_MS),
      });
      renewed = { ...credentials, ...tokenFields(tokens) };
    } catch (error) {
      const code = oauthCodeOf(error);
      const detail = error instanceof Unanswered ? error.message : (code ?? 'sent a reply that could not be read');
      log.warn({ connector: connector.id, detail }, 'tokens could not be refreshed');
      if (!code || PASSING_FAULTS.includes(code)) return false;
      if (CLIENT_FAULTS.includes(code)) {
        // A wrong secret, or a metadata document that is out of reach, must not cost every visitor their sign-in.
        if ([connector.clientId, publicUrl() + METADATA_PATH].includes(credentials.client.client_id)) return false;
        if (!connector.clientId) await forgetClient(store.db, connector);
      }
      await askToReconnect(this.#deps, connection, 'expired');
      return true;
    }
    await this.#save(connection, renewed);
    if (!(await readConnection(store.db, connection.id)))
      await enqueueRevocation(store.db, keyring, renewed, connector);
    return true;
  }

  /** Also undoes an expiry, which a process that took this one for dead will have met with the spent token. */
  async #save(connection: Connection, renewed: OAuthCredentials): Promise<void> {
    const { store, keyring } = this.#deps;
    const { id, version } = connection;
    const credentials = sealCredentials(keyring, connection, renewed);
    let failure: unknown;
    for (const pauseMs of SAVE_PAUSES_MS) {
      await sleep(pauseMs);
      try {
        await durably(store, (db) =>
          db
            .updateTable('connections')
            .set(({ fn, val }) => ({
              credentials,
              version: version + 1,
              refreshing_until: 0,
              reconnect: fn<Connection['reconnect']>('nullif', ['reconnect', val('expired')]),
            }))
            .where((where) => where.and({ id, version }))
            .execute(),
        );
        return;
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }
}
