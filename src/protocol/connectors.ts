/** The built-in tool whose card asks the visitor to connect the service in its `service` argument. */
export const CONNECT_TOOL = 'connect_service';

/** A service that a visitor can connect, as they see it. */
export interface ConnectorView {
  id: string;
  name: string;
  connected: boolean;
  /** Why the visitor has to sign in again. With `more_access`, the connection still works for everything else. */
  reconnect?: 'expired' | 'more_access';
  /** It takes a key that the visitor pastes, in place of a sign-in. */
  auth?: 'key';
  /** Set if an owner of the tenant added it: where its calls go. */
  custom_host?: string;
}

export interface ConnectorList {
  connectors: ConnectorView[];
  /** This visitor may add and remove custom connectors. */
  can_add?: true;
}

/** Where the browser goes to sign in. Both are absent if the connector needed no sign-in, and is now connected. */
export interface SignInStart {
  url?: string;
  state?: string;
}

/** What the provider sent back with the browser. It passes from the callback page to the page that began. */
export interface SignInReply {
  state: string;
  code?: string;
  iss?: string;
  error?: string;
}

/** The `type` of the messages between those two pages, and the name under which a URL's fragment holds the reply. */
export const SIGN_IN_MESSAGE = 'turnpike-sign-in';

export const SIGN_IN_LIFETIME_MS = 15 * 60_000;
