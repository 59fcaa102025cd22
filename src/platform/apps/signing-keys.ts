import type { CryptoKey, JWK } from 'jose';
import { calculateJwkThumbprint } from 'jose/jwk/thumbprint';
import { exportJWK } from 'jose/key/export';
import { generateKeyPair } from 'jose/key/generate/keypair';
import { importJWK } from 'jose/key/import';
import { z } from 'zod';
import { prepared } from '../../infra/store/prepared.ts';
import { type Db, durably, type Store } from '../../infra/store/store.ts';
import type { Tables } from '../../infra/store/tables.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { rfc3339 } from '../../util/time.ts';
import type { Keyring } from '../identity/keyring.ts';
import { type SigningKey, signClaims, TOKEN_LIFETIME_SECONDS } from './token.ts';

/** A key stays published this long after it last signed: its tokens' lifetime, and a minute for skewed clocks. */
const RETIRING_MS = (TOKEN_LIFETIME_SECONDS + 60) * 1000;

export const signingKeySchema = z.object({
  kid: z.string(),
  status: z.enum(['next', 'signing', 'retiring']),
  signs_from: z.iso.datetime(),
  published_until: z.iso.datetime().nullable(),
});

export type SigningKeyView = z.output<typeof signingKeySchema>;

type Row = Tables['signing_keys'];

const selectSigningKey = prepared((db, { now }: { now: number }) =>
  db
    .selectFrom('signing_keys')
    .select(['kid', 'private_jwk'])
    .where('signs_from', '<=', now)
    .orderBy('signs_from', 'desc')
    .limit(1),
);

/** The ES256 keys behind every token that Turnpike sends. Which one signs follows from the clock and the table alone. */
export class SigningKeys {
  readonly #store: Store;
  readonly #keyring: Keyring;
  readonly #leadMs: number;
  #opened?: SigningKey;

  constructor({ store, keyring, leadMs }: { store: Store; keyring: Keyring; leadMs: number }) {
    this.#store = store;
    this.#keyring = keyring;
    this.#leadMs = leadMs;
  }

  /** Makes the first key if there is none, and proves that the secret opens the one in use. */
  async open(): Promise<void> {
    if ((await this.#published()).length === 0) await this.#add(0);
    await this.#current();
  }

  async sign(claims: JsonObject): Promise<string> {
    return signClaims(claims, await this.#current());
  }

  async jwks(): Promise<{ keys: JWK[] }> {
    return { keys: (await this.#published()).map((key) => JSON.parse(key.public_jwk)) };
  }

  async list(): Promise<SigningKeyView[]> {
    const now = Date.now();
    return (await this.#published()).map(({ kid, signs_from, created_at, signsUntil }) => ({
      kid,
      status: signs_from > now ? 'next' : signsUntil > now ? 'signing' : 'retiring',
      signs_from: rfc3339(signs_from || created_at),
      published_until: Number.isFinite(signsUntil) ? rfc3339(signsUntil + RETIRING_MS) : null,
    }));
  }

  /**
   * Publishes a new key, which starts to sign once apps have had time to fetch it. If one is already waiting, that
   * stands. With `compromised`, the new key signs at once and every other is withdrawn.
   */
  async rotate({ compromised }: { compromised: boolean }): Promise<SigningKeyView[]> {
    await this.#add(compromised ? 0 : Date.now() + this.#leadMs, async (db) => {
      const kept = compromised ? [] : await this.#published(db);
      if (kept.some((key) => key.signs_from > Date.now())) return false;
      const kids = kept.map(({ kid }) => kid);
      const all = db.deleteFrom('signing_keys');
      await (kids.length > 0 ? all.where('kid', 'not in', kids) : all).execute();
      return true;
    });
    return this.list();
  }

  /** Oldest first. */
  async #published(db = this.#store.db): Promise<(Row & { signsUntil: number })[]> {
    const rows = await db.selectFrom('signing_keys').selectAll().orderBy('signs_from').execute();
    return rows
      .map((row, index) => ({ ...row, signsUntil: rows[index + 1]?.signs_from ?? Number.POSITIVE_INFINITY }))
      .filter(({ signsUntil }) => signsUntil + RETIRING_MS > Date.now());
  }

  async #current(): Promise<SigningKey> {
    const [key] = (await selectSigningKey(this.#store.db, { now: Date.now() })).rows;
    if (!key) throw new Error('There is no signing key.');
    const { kid, private_jwk } = key;
    if (this.#opened?.kid === kid) return this.#opened;
    const jwk = this.#keyring.open(private_jwk, kid);
    if (!jwk) {
      const message =
        'TURNPIKE_SECRET: this is not the secret that the stored data was encrypted with. Restore that one.';
      throw new TurnpikeError('invalid_setting', message);
    }
    this.#opened = { kid, privateKey: (await importJWK(JSON.parse(jwk), 'ES256')) as CryptoKey };
    return this.#opened;
  }

  /** Processes that start together each offer a first key, and one of them is kept. */
  async #add(signsFrom: number, makeRoom = async (_db: Db) => true): Promise<void> {
    const { publicKey, privateKey } = await generateKeyPair('ES256', { extractable: true });
    const jwk = await exportJWK(publicKey);
    const kid = await calculateJwkThumbprint(jwk);
    const row = {
      kid,
      public_jwk: JSON.stringify({ ...jwk, kid, alg: 'ES256', use: 'sig' }),
      private_jwk: this.#keyring.seal(JSON.stringify(await exportJWK(privateKey)), kid),
      signs_from: signsFrom,
      created_at: Date.now(),
    };
    await durably(this.#store, async (db) => {
      if (!(await makeRoom(db))) return;
      await db
        .insertInto('signing_keys')
        .values(row)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
    });
  }
}
