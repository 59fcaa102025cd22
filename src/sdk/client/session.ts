import type { Role } from '../../protocol/visitor.ts';
import { untilAborted } from '../../util/abort.ts';
import type { JsonObject } from '../../util/json.ts';
import { ClientError, connectionLost, messageOf } from './errors.ts';
import { type Ask, exchange, type Reply, readText } from './exchange.ts';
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
  visitor: { tenant_id: string; id: string; role: Role };
}

/** A token that the server has accepted. */
interface Pass {
  token: string;
  origin: string;
  renewAt: number;
  config: Config;
}

const RENEW_AT_SHARE_OF_LIFE = 0.8;

const isUnauthorized = (error: unknown) => error instanceof ClientError && error.code === 'unauthorized';

export const visitorKeyOf = ({ visitor }: Config): string => JSON.stringify([visitor.tenant_id, visitor.id]);

/** Holds the token. No request goes out under a new one before the server has said whose it is. */
export class Session {
  readonly options: ClientOptions;
  readonly onVisitorChange = new Set<() => void>();
  readonly appPages = new Set<FramedPage>();
  /** Aborts when the visitor changes, and with it everything that was asked for in their name. */
  #visitor = new AbortController();
  #offered: Token | undefined;
  #pass: Pass | undefined;
  #renewal: Promise<Pass> | undefined;

  constructor(options: ClientOptions) {
    this.options = options;
    this.#offered = options.token;
  }

  get #silenceMs(): number {
    return this.options.silenceMs ?? 45_000;
  }

  async config(): Promise<Config> {
    return (await this.#currentPass()).config;
  }

  /** Takes the given token, or else asks `getToken`. */
  async renew(token?: Token): Promise<Config> {
    this.#offered = token;
    this.#renewal = undefined;
    // Should the check fail, the next request makes it again and does not go on under the old token.
    if (this.#pass) this.#pass = { ...this.#pass, token: '', renewAt: 0 };
    return this.config();
  }

  signOut(): void {
    this.#offered = this.#pass = this.#renewal = undefined;
    this.#dropVisitor();
  }

  async request(path: string, ask: Ask = {}): Promise<Reply> {
    const signal = AbortSignal.any([this.#visitor.signal, ask.signal ?? []].flat());
    const pass = await untilAborted(this.#currentPass(), signal);
    try {
      return await this.#send(pass, path, { ...ask, signal });
    } catch (error) {
      if (!isUnauthorized(error)) throw error;
      return this.#send(await untilAborted(this.#replace(pass), signal), path, { ...ask, signal });
    }
  }

  async json<Body>(path: string, ask?: Ask): Promise<Body> {
    return JSON.parse((await readText(await this.request(path, ask))) || 'null');
  }

  #send({ origin, token }: Pick<Pass, 'origin' | 'token'>, path: string, ask: Ask & { signal: AbortSignal }) {
    const headers = { ...ask.headers, 'x-sveda-embed-token': token };
    return exchange(origin + path, { ...ask, headers }, ask.silenceMs ?? this.#silenceMs);
  }

  async #currentPass(): Promise<Pass> {
    const pass = this.#pass;
    if (!pass?.token) return this.#replace(pass);
    if (Date.now() < pass.renewAt) return pass;
    // The old token may have some life left, which a failed renewal need not waste.
    return this.#replace(pass).catch((error) => (this.#pass === pass ? pass : Promise.reject(error)));
  }

  /** However many requests find a token wanting, it is replaced once. */
  async #replace(stale: Pass | undefined): Promise<Pass> {
    if (this.#pass?.token && this.#pass !== stale) return this.#pass;
    this.#renewal ??= this.#obtain();
    const renewal = this.#renewal;
    const [outcome] = await Promise.allSettled([renewal]);
    if (this.#renewal === renewal) {
      this.#renewal = undefined;
      if (outcome.status === 'fulfilled') this.#adopt(outcome.value);
    }
    if (outcome.status === 'fulfilled' && this.#pass === outcome.value) return outcome.value;
    if (outcome.status === 'rejected' && !this.#renewal) throw outcome.reason;
    // The host gave another token, or signed the visitor out, in the meantime.
    if (this.#renewal || this.#pass) return this.#currentPass();
    throw new ClientError('visitor_changed', 'The visitor has signed out.');
  }

  #adopt(pass: Pass): void {
    const former = this.#pass;
    this.#pass = pass;
    this.#offered = undefined;
    if (!former) return;
    if (former.origin !== pass.origin || visitorKeyOf(former.config) !== visitorKeyOf(pass.config)) this.#dropVisitor();
  }

  async #obtain(): Promise<Pass> {
    if (this.#offered) {
      try {
        return await this.#check(this.#offered);
      } catch (error) {
        if (!isUnauthorized(error) || !this.options.getToken) throw error;
      }
    }
    return this.#check(await this.#askHost());
  }

  async #askHost(): Promise<Token> {
    try {
      const asking = Promise.resolve(this.options.getToken?.());
      const token = await untilAborted(asking, AbortSignal.timeout(this.#silenceMs));
      if (!token || (typeof token !== 'string' && !token.token)) throw new Error('None was given.');
      return token;
    } catch (cause) {
      if (cause instanceof ClientError) throw cause;
      if (cause instanceof DOMException && cause.name === 'TimeoutError') throw connectionLost(cause);
      throw new ClientError('unauthorized', `A new embed token is needed. ${messageOf(cause)}`, { cause });
    }
  }

  async #check(given: Token): Promise<Pass> {
    const minted = typeof given === 'string' ? { token: given } : given;
    const origin = (minted.origin || this.options.origin).trim().replace(/\/+$/, '');
    const token = minted.token.trim();
    const renewAt = Date.now() + (minted.expires_in ?? Infinity) * 1000 * RENEW_AT_SHARE_OF_LIFE;
    const reply = await this.#send({ origin, token }, '/sveda/embed/config', { signal: new AbortController().signal });
    return { token, origin, renewAt, config: JSON.parse(await readText(reply)) };
  }

  #dropVisitor(): void {
    this.#visitor.abort(new ClientError('visitor_changed', 'The visitor has changed.'));
    this.#visitor = new AbortController();
    for (const listener of this.onVisitorChange) listener();
  }
}
