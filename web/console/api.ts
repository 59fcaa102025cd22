import type { SessionView } from '../../src/platform/console/views.ts';

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
export type Query = Record<string, string | number | undefined>;

/** The console's own address, with any path that a proxy has put before it. */
export const ROOT = location.origin + location.pathname.replace(/\/$/, '');

/** Who is signed in. The session itself is a cookie that no script can read. */
export const current: { session?: SessionView; expired?: boolean; onChange(): void } = { onChange() {} };

export const isOperator = (): boolean => current.session?.role === 'operator';

function setSession(session?: SessionView, expired = false): void {
  Object.assign(current, { session, expired });
  current.onChange();
}

/** Someone else has changed fields that a request expected to be unchanged. */
export class ConflictError extends Error {
  /** The present value of each. */
  readonly current: Record<string, unknown>;

  constructor(current: Record<string, unknown>) {
    super('Not done, because someone else has changed this since you opened it.');
    this.current = current;
  }
}

async function send<Reply>(method: Method, url: string, body?: object): Promise<Reply> {
  const headers = body && { 'content-type': 'application/json' };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error('Turnpike could not be reached. Check your connection and try again.');
  });
  const reply = await response.json().catch(() => undefined);
  if (response.ok) return reply;
  if (response.status === 401 && url !== `${ROOT}/session`) setSession(current.session, true);
  if (reply?.code === 'edit_conflict') throw new ConflictError(reply.details.current);
  throw new Error(reply?.message ?? `The server answered with status ${response.status}.`);
}

export const resume = (): Promise<void> =>
  send<SessionView>('GET', `${ROOT}/session`).then(setSession, () => setSession(current.session, true));

export const signIn = (proof: { host_key: string } | { link: string }): Promise<void> =>
  send<SessionView>('POST', `${ROOT}/session`, proof).then(setSession);

export const signOut = (): Promise<void> => send('DELETE', `${ROOT}/session`).then(() => setSession(undefined));

/** Each value stays within its own segment: path`/apps/${id}`. */
export const path = (literals: TemplateStringsArray, ...ids: string[]): string =>
  String.raw(literals, ...ids.map(encodeURIComponent));

export function withQuery(route: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${route}${route.includes('?') ? '&' : '?'}${new URLSearchParams(given)}` : route;
}

export const urlOf = (route: string): string => `${ROOT}/${current.session?.role}/api/v1${route}`;

/** A route of the platform API, as far as this session may use it. */
export const api = <Reply = void>(method: Method, route: string, body?: object): Promise<Reply> =>
  send(method, urlOf(route), body);
