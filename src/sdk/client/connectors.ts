import {
  type ConnectorList,
  type ConnectorView,
  SIGN_IN_LIFETIME_MS,
  type SignInReply,
  type SignInStart,
} from '../../protocol/connectors.ts';
import { ClientError, isTransient } from './errors.ts';
import type { Session } from './session.ts';
import { openSignInWindow, takeSignInReply } from './sign-in-window.ts';
import { sleep } from './waiting.ts';

const POLL_MS = 2_000;

/** The services to which the visitor can connect their own accounts. */
export interface Connectors {
  list(): Promise<ConnectorList>;
  /**
   * Signs in, in a popup, so call it during a click. If popups are blocked, this tab goes there, and `resume` finishes.
   * A closed popup cannot be told from one that a provider has cut off, so offer a way to abort `signal`.
   * With `key`, for a connector that takes one, no window opens. To change the account, disconnect first.
   */
  connect(id: string, options?: { key?: string; signal?: AbortSignal }): Promise<void>;
  /** Call it as the page loads. Finishes a sign-in that has come back to this page, if one has. */
  resume(): Promise<(ConnectorView & { inPopup: boolean }) | undefined>;
  disconnect(id: string): Promise<void>;
  /** These two are for an owner, where `customConnectors` is on. */
  add(connector: { name: string; url: string; auth?: 'oauth' | 'key' }): Promise<ConnectorView>;
  remove(id: string): Promise<void>;
}

const pathOf = (id: string) => `/sveda/connectors/${encodeURIComponent(id)}`;

export function connectors(session: Session): Connectors {
  const list = () => session.json<ConnectorList>('/sveda/connectors');
  const post = <Reply>(path: string, body: object, signal?: AbortSignal) =>
    session.json<Reply>(path, { method: 'POST', body, signal });
  const finish = (reply: SignInReply) => post<ConnectorView>('/sveda/sign-ins', reply);
  const isReady = async (id: string) =>
    (await list()).connectors.some((view) => view.id === id && view.connected && !view.reconnect);

  /** A popup that was cut off finishes by itself. Only the connector's state is asked for here, never the code. */
  async function untilConnected(id: string, signal: AbortSignal): Promise<undefined> {
    for (const deadline = Date.now() + SIGN_IN_LIFETIME_MS; Date.now() < deadline; ) {
      await sleep(POLL_MS, signal);
      if (await isReady(id).catch((error) => (isTransient(error) ? false : Promise.reject(error)))) return;
    }
    throw new ClientError('unknown_sign_in', 'The sign-in took too long. Start again.');
  }

  return {
    list,
    async connect(id, { key, signal } = {}) {
      const begin = () => post<SignInStart>(`${pathOf(id)}/connection`, { key }, signal);
      if (key !== undefined) return void (await begin());
      const window = openSignInWindow();
      const done = new AbortController();
      const waiting = AbortSignal.any([done.signal, signal ?? []].flat());
      try {
        // Another tab may have connected it. A second sign-in would leave the first one's tokens valid and forgotten.
        if (await isReady(id)) return;
        const { url, state } = await begin();
        if (!url || !state) return;
        const reply = await Promise.race([window.visit(url, state, waiting), untilConnected(id, waiting)]);
        if (reply) await finish(reply);
      } finally {
        done.abort();
        window.close();
      }
    },
    async resume() {
      const returned = takeSignInReply();
      if (!returned) return undefined;
      const connector = await finish(returned.reply);
      returned.leave();
      return { ...connector, inPopup: returned.inPopup };
    },
    disconnect: (id) => session.json(`${pathOf(id)}/connection`, { method: 'DELETE' }),
    add: (connector) => post('/sveda/connectors', connector),
    remove: (id) => session.json(pathOf(id), { method: 'DELETE' }),
  };
}
