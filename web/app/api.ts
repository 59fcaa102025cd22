import type { AppPage } from '../../src/sdk/client/app-pages.ts';
import type { Client } from '../../src/sdk/client/index.ts';

export type { AppPage };

export type AppState = 'open' | 'minimized' | 'closed';

export type PermissionMode = 'once' | '1day' | '7days' | '14days' | '31days';

/** By the permission's name. Times are in RFC 3339. */
export type Permissions = Record<string, { mode: PermissionMode; grantedAt: string; expiresAt: string | null }>;

export interface PermissionRequest {
  app: AppPage;
  /** Such as `AUTO_LAUNCH`. The app chooses it. */
  permission: string;
  /** The durations on offer. The app prefers the first. */
  options: PermissionMode[];
}

/** `<turnpike-app>`. Importing `turnpike/app-element` defines it. */
export interface TurnpikeAppElement extends HTMLElement {
  /** The slug or client id of an installed app. It mirrors the attribute, as do `chat` and `state`. */
  app?: string | null;
  /** The id of the `<turnpike-chat>` that it belongs to. Default: the first on the page. */
  chat?: string | null;
  /** Only an open page is shown, and a closed one offers no tools. Default `open`. */
  state?: AppState | null;
  /** For a page that uses `turnpike/client` in place of `<turnpike-chat>`. */
  client?: Client;
  /** Returns one of the options to grant the request, or nothing to refuse it. If unset, all are refused. */
  requestPermission?: (request: PermissionRequest) => PermissionMode | undefined | Promise<PermissionMode | undefined>;
  /** What has been granted. It is emptied when the app or the visitor changes. */
  permissions?: Permissions;
  /** Looks the app up again, and loads its page anew. */
  reload(): void;
}

declare global {
  interface HTMLElementTagNameMap {
    'turnpike-app': TurnpikeAppElement;
  }
  interface GlobalEventHandlersEventMap {
    'turnpike-app-tools': CustomEvent<{ names: string[] }>;
    'turnpike-app-launch': CustomEvent<null>;
    'turnpike-app-error': CustomEvent<{ code: string; message: string }>;
  }
}
