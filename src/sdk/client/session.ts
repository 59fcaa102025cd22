import type { Role } from '../../protocol/visitor.ts';
import { untilAborted } from '../../util/abort.ts';
import type { JsonObject } from '../../util/json.ts';
import { ClientError, connectionLost, isTransient, messageOf } from './errors.ts';
import { exchange, type Reply, type RequestOptions, readText } from './exchange.ts';
import type { FramedPage } from './page-tools.ts';

/** An embed token, or the reply of a mint. With `expires_in`, it is renewed before it expires. */
export type Token = string | { token: string; expires_in?: number; origin?: string };

export interface ClientOptions {
  /** Where Turnpike is served, such as `https://assistant.example.com`. */
  origin: string;
  token?: Token;
  /** Asks the host's backend for a fresh token: when there is none, near expiry, and once after a 401. */
  getToken?: () => Token | Promise<Token>;
  /** A connection that is silent for this long counts as lost. Default 45,000: three of the server's keep-alives. */
  silenceMs?: number;
  /** The waits before each attempt to rejoin a turn. By default they add up to about a minute. */
  reconnectDelaysMs?: readonly number[];
}

export interface Config {
  default_model: string;
  models: { id: string; label: string; supportsThinking: boolean }[];
  welcome_message: string;
  appearance: JsonObject;
  /** How many files one message can have. */
  max_files: number;
  /** Whether the visitor has any service to connect, or may add one. */
  connectors?: boolean;
  /** Whether the visitor has notes, or can make some. */
  memory: boolean;
  visitor: { tenant_id: string; id: string; role: Role };
}

/** A token that the server has accepted. */
interface Credential {
  token: string;
  origin: string;
  renewAt: number;
  config: Config;
}

const RENEW_AT_LIFETIME_FRACTION = 0.8;

const isUnauthorized = (error: unknown) => error instanceof ClientError && error.code === 'unauthorized';

/** A timeout, or a `fetch` that got no answer, which each engine reports as a `TypeError` in its own words. */
const isNetworkFailure = (error: unknown) =>
  (error instanceof DOMException && error.name === 'TimeoutError') ||
  (error instanceof TypeError && /^(Failed to fetch|fetch failed|Load failed|NetworkError)/.test(error.message));

const tokenNeeded = (cause: unknown) =>
  new ClientError('unauthorized', `A new embed token is needed. ${messageOf(cause)}`, { cause });

const baseUrl = (origin: string) => origin.trim().replace(/\/+$/, '');

export const visitorKeyOf = ({ visitor }: Config): string => JSON.stringify([visitor.tenant_id, visitor.id]);

/** Holds the embed token. A new token is used only after the server has said which visitor it belongs to. */
export class Session {
  readonly options: ClientOptions;
  readonly onVisitorChange = new Set<() => void>();
  readonly appPages = new Set<FramedPage>();
  /** Aborts when the visitor changes, which cancels all of that visitor's requests. */
  #visitor = new AbortController();
  #providedToken: Token | undefined;
  #credential: Credential | undefined;
  #renewal: Promise<Credential> | undefined;

  constructor(options: ClientOptions) {
    this.options = options;
    this.#providedToken = options.token;
  }

  get #silenceMs(): number {
    return this.options.silenceMs ?? 45_000;
  }

  async config(): Promise<Config> {
    return (await this.#currentCredential()).config;
  }

  async origin(): Promise<string> {
    return (await this.#currentCredential()).origin;
  }

  /** Takes the given token, or else asks `getToken`. */
  async renew(token?: Token): Promise<Config> {
    this.#providedToken = token;
    this.#renewal = undefined;
    // Discard the old token now. If the new one cannot be verified, the next request must not fall back on it.
    if (this.#credential) this.#credential = { ...this.#credential, token: '', renewAt: 0 };
    return this.config();
  }

  signOut(): void {
    this.#providedToken = this.#credential = this.#renewal = undefined;
    this.#dropVisitor();
  }

  async request(path: string, init: RequestOptions = {}): Promise<Reply> {
    const signal = AbortSignal.any([this.#visitor.signal, init.signal ?? []].flat());
    const credential = await untilAborted(this.#currentCredential(), signal);
    try {
      return await this.#send(credential, path, { ...init, signal });
    } catch (error) {
      if (!isUnauthorized(error)) throw error;
      return this.#send(await untilAborted(this.#replace(credential), signal), path, { ...init, signal });
    }
  }

  async json<Body>(path: string, init?: RequestOptions): Promise<Body> {
    return JSON.parse((await readText(await this.request(path, init))) || 'null');
  }

  #send(
    { origin, token }: Pick<Credential, 'origin' | 'token'>,
    path: string,
    init: RequestOptions & { signal: AbortSignal },
  ) {
    const headers = { ...init.headers, 'x-sveda-embed-token': token };
    return exchange(origin + path, { ...init, headers }, init.silenceMs ?? this.#silenceMs);
  }

  async #currentCredential(): Promise<Credential> {
    const credential = this.#credential;
    if (!credential?.token) return this.#replace(credential);
    if (Date.now() < credential.renewAt) return credential;
    // If renewal fails, keep using the old token, which may not have expired yet.
    return this.#replace(credential).catch((error) =>
      this.#credential === credential ? credential : Promise.reject(error),
    );
  }

  /** Replaces a stale token. Concurrent callers share one renewal. */
  async #replace(stale: Credential | undefined): Promise<Credential> {
    if (this.#credential?.token && this.#credential !== stale) return this.#credential;
    this.#renewal ??= this.#obtain();
    const renewal = this.#renewal;
    const [outcome] = await Promise.allSettled([renewal]);
    if (this.#renewal === renewal) {
      this.#renewal = undefined;
      if (outcome.status === 'fulfilled') this.#setCredential(outcome.value);
    }
    if (outcome.status === 'fulfilled' && this.#credential === outcome.value) return outcome.value;
    if (outcome.status === 'rejected' && !this.#renewal) throw outcome.reason;
    // The host gave another token, or signed the visitor out, in the meantime.
    if (this.#renewal || this.#credential) return this.#currentCredential();
    throw new ClientError('visitor_changed', 'The visitor has signed out.');
  }

  #setCredential(credential: Credential): void {
    const previous = this.#credential;
    this.#credential = credential;
    this.#providedToken = undefined;
    if (!previous) return;
    if (previous.origin !== credential.origin || visitorKeyOf(previous.config) !== visitorKeyOf(credential.config))
      this.#dropVisitor();
  }

  async #obtain(): Promise<Credential> {
    if (this.#providedToken) {
      try {
        return await this.#verify(this.#providedToken);
      } catch (error) {
        if (!isUnauthorized(error) || !this.options.getToken) throw error;
      }
    }
    return this.#verify(await this.#fetchToken());
  }

  async #fetchToken(): Promise<Token> {
    try {
      const asking = Promise.resolve(this.options.getToken?.());
      const token = await untilAborted(asking, AbortSignal.timeout(this.#silenceMs));
      if (!token) throw tokenNeeded('None was given.');
      if (typeof token !== 'string' && !token.token) throw new Error('The reply has none.');
      return token;
    } catch (cause) {
      if (cause instanceof ClientError) throw cause;
      // The host cannot mint while Turnpike is down, so its failure then says nothing about who is signed in.
      throw isNetworkFailure(cause) || (await this.#isServerDown()) ? connectionLost(cause) : tokenNeeded(cause);
    }
  }

  #isServerDown(): Promise<boolean> {
    const origin = this.#credential?.origin ?? baseUrl(this.options.origin);
    return this.#readConfig(origin, '').then(() => false, isTransient);
  }

  async #readConfig(origin: string, token: string): Promise<Config> {
    const reply = await this.#send({ origin, token }, '/sveda/embed/config', { signal: new AbortController().signal });
    return JSON.parse(await readText(reply));
  }

  async #verify(given: Token): Promise<Credential> {
    const minted = typeof given === 'string' ? { token: given } : given;
    const origin = baseUrl(minted.origin || this.options.origin);
    const token = minted.token.trim();
    const renewAt = Date.now() + (minted.expires_in ?? Infinity) * 1000 * RENEW_AT_LIFETIME_FRACTION;
    return { token, origin, renewAt, config: await this.#readConfig(origin, token) };
  }

  #dropVisitor(): void {
    this.#visitor.abort(new ClientError('visitor_changed', 'The visitor has changed.'));
    this.#visitor = new AbortController();
    for (const listener of this.onVisitorChange) listener();
  }
}
